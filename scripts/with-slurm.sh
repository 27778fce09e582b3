#!/usr/bin/env bash
# Runs a command beside a throwaway single-node Slurm, for example a shell:
#
#   sudo apt-get install slurmctld slurmd slurm-client munge iproute2
#   sudo scripts/with-slurm.sh bash
#
# The cluster has network and process namespaces of its own: it sees only loopback, and its
# daemons and jobs end with the command. A job in the partition "urgent" pre-empts those in "main".
# Its two GPUs can be allocated, but are not real.
set -euo pipefail

if (($# == 0)); then
	echo "usage: $0 COMMAND [ARGUMENT...]" >&2
	exit 2
fi
if [[ -z ${WINNOW_TEST_SLURM:-} ]]; then
	WINNOW_TEST_SLURM=1 exec unshare --net --pid --mount-proc --kill-child "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo turns IPv4 off while 127.0.0.1 is the only address

cluster=$(mktemp -d)
trap 'rm -rf "$cluster"' EXIT
chmod 755 "$cluster" # munged refuses a socket that others cannot reach
mkdir "$cluster/state" "$cluster/spool"
node=$(hostname --short)

export SLURM_CONF=$cluster/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=winnow
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$cluster/munge.socket,cred_expire=5
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
CONF
ln -s /dev/null "$cluster/gpu0"
ln -s /dev/zero "$cluster/gpu1"
echo "Name=gpu File=$cluster/gpu[0-1]" >"$cluster/gres.conf"

mungekey --create --keyfile "$cluster/munge.key"
munged --key-file "$cluster/munge.key" --socket "$cluster/munge.socket" --pid-file "$cluster/munged.pid" \
	--log-file "$cluster/munged.log" --seed-file "$cluster/munged.seed"
slurmctld -D >"$cluster/slurmctld.log" 2>&1 &
slurmd -D >"$cluster/slurmd.log" 2>&1 &

for _ in {1..100}; do
	if [[ $(sinfo --noheader --partition main --format %T 2>/dev/null) == idle ]]; then
		"$@"
		exit
	fi
	sleep 0.2
done
echo "Slurm did not start:" >&2
tail -n 20 "$cluster"/*.log >&2
exit 1
