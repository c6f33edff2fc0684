# packaging/build defines the macros, and lays out the files in the folder `stage`.
Name: slurm-exporter
Version: %{package_version}
Release: %{package_release}
Summary: Prometheus exporter for the Slurm scheduler
License: Apache-2.0
Requires(post): /usr/sbin/useradd
AutoReqProv: no

# The files are final, and rpm of any age can unpack gzip.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w6.gzdio

%description
%{package_description}

%install
cp -a "%{stage}/." "%{buildroot}"

%post -f %{hooks}/installed

%preun -f %{hooks}/removing

%postun -f %{hooks}/removed

%files
%config(noreplace) /etc/default/slurm-exporter
/usr/bin/*
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/slurm-exporter
/usr/share/zsh/site-functions/*
%doc /usr/share/doc/slurm-exporter
%doc /usr/share/man/man1/*
