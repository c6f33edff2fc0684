/* Submits the jobs on standard input, many times faster than a run of sbatch for each.
 *
 * A line is: UID GID ACCOUNT PARTITIONS CPUS TASKS WAIT
 * TASKS is the size of an array, or 0 for a plain job. WAIT is "held", "tomorrow", "depends" (on the last held
 * job) or "ready". */
#include <slurm/slurm.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

int main(void)
{
	char account[256], partitions[8192], wait[16], indexes[32], dependency[32] = "";
	char *environment[] = { "PATH=/usr/bin" };
	unsigned uid, gid, cpus, tasks;
	int fields;

	slurm_init(NULL);
	while ((fields = scanf("%u %u %255s %8191s %u %u %15s", &uid, &gid, account, partitions, &cpus, &tasks,
			       wait)) == 7) {
		job_desc_msg_t job;
		submit_response_msg_t *response;

		slurm_init_job_desc_msg(&job);
		job.user_id = uid;
		job.group_id = gid;
		job.account = account;
		job.partition = partitions;
		job.num_tasks = cpus;
		job.min_cpus = cpus;
		job.time_limit = 20;
		job.name = "queued";
		job.script = "#!/bin/true\n";
		job.work_dir = "/";
		job.environment = environment;
		job.env_size = 1;
		if (tasks) {
			snprintf(indexes, sizeof indexes, "0-%u", tasks - 1);
			job.array_inx = indexes;
		}
		if (!strcmp(wait, "held"))
			job.priority = 0;
		else if (!strcmp(wait, "tomorrow"))
			job.begin_time = time(NULL) + 24 * 3600;
		else if (!strcmp(wait, "depends"))
			job.dependency = dependency;

		if (slurm_submit_batch_job(&job, &response)) {
			slurm_perror("cannot submit");
			return 1;
		}
		if (!strcmp(wait, "held"))
			snprintf(dependency, sizeof dependency, "afterany:%u", response->job_id);
		slurm_free_submit_response_response_msg(response);
	}
	if (fields != EOF)
		fputs("a line is not UID GID ACCOUNT PARTITIONS CPUS TASKS WAIT\n", stderr);
	return fields != EOF;
}
