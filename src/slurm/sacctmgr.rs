//! What slurmdbd says of its own settings and of our rights, from `sacctmgr`.

use anyhow::{Context, Result};

use super::aliases::rewrite_row;
use super::config::{self, PrivateData, Settings};
use super::{BadRow, Call, Slurm, Target};

/// From this release on, `sacctmgr` prints slurm.conf's `PrivateData` in place of slurmdbd's.
const FIRST_YEAR_WITHOUT_PRIVATE_DATA: u32 = 26;

/// slurmdbd's settings, and our standing with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Database {
    /// What slurmdbd hides, where this release tells.
    pub private: Option<PrivateData>,
    /// What slurm.conf hides, by this host's copy of it.
    pub controller_private: PrivateData,
    /// Our account's rights.
    pub rights: Rights,
    /// The settings as text.
    pub settings: Settings,
}

/// What an account may see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rights {
    /// What is public, and its own.
    Ordinary,
    /// Also the jobs of the accounts that it coordinates.
    Coordinator,
    /// Everything.
    Operator,
}

impl Database {
    /// Asks slurmdbd.
    pub fn read(slurm: &Slurm) -> Result<Self> {
        let args = ["show", "config"];
        let call = Call::new(
            "dbd-config",
            Target::Unlocked,
            "sacctmgr",
            &args,
            config::scrub,
        );
        // slurm.conf's settings come first, and slurmdbd's replace them.
        let mut settings = Settings::default();
        let mut controller_private = None;
        slurm.ask(&call)?.each_line(|line| {
            settings.insert(line);
            controller_private = controller_private
                .take()
                .or_else(|| PrivateData::of(&settings).ok());
            Ok(())
        })?;
        settings.required("SLURMDBD_VERSION")?;
        let (year, _) = settings
            .required("SLURM_VERSION")?
            .split_once('.')
            .unwrap_or_default();
        let tells = year
            .parse()
            .is_ok_and(|year: u32| year < FIRST_YEAR_WITHOUT_PRIVATE_DATA);
        Ok(Self {
            private: tells.then(|| PrivateData::of(&settings)).transpose()?,
            controller_private: controller_private.context("sacctmgr shows no PrivateData")?,
            rights: rights(slurm, &settings)?,
            settings,
        })
    }
}

fn rights(slurm: &Slurm, settings: &Settings) -> Result<Rights> {
    let identity = slurm.identity();
    let slurm_user = config::name_and_uid(settings.text("SlurmUser"));
    if identity.uid == 0 || slurm_user.is_some_and(|(_, uid)| uid == identity.uid) {
        return Ok(Rights::Operator);
    }
    let Some(name) = identity.name else {
        return Ok(Rights::Ordinary);
    };
    let filter = format!("name={name}");
    let args = [
        "--noheader",
        "--parsable",
        "show",
        "user",
        &filter,
        "withcoord",
        "format=adminlevel,coordinators",
    ];
    let call = Call::new(
        "rights",
        Target::Unlocked,
        "sacctmgr",
        &args,
        |row, aliases| {
            rewrite_row(row, &["level", "accounts"], |column, field| {
                (column == "accounts").then(|| aliases.account(field))
            })
        },
    );
    let mut rights = Rights::Ordinary;
    slurm.ask(&call)?.each_line(|line| {
        rights = match line.split_once('|') {
            Some(("Operator" | "Administrator", _)) => Rights::Operator,
            Some((_, "|")) => Rights::Ordinary,
            Some(_) => Rights::Coordinator,
            None => return Err(BadRow::not_a("admin level", line)),
        };
        Ok(())
    })?;
    Ok(rights)
}
