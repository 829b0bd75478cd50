#!/usr/bin/env bash
# Runs Open MPI jobs on two hosts, `near` and `far`, joined by one virtual cable and by nothing else.
# It must be started in fresh network and UTS namespaces, which become `near`.
#
#   two_hosts.sh job MPIEXEC COMMAND...   ranks 0-1 on near and 2-3 on far
#   two_hosts.sh ssh HOST COMMAND...      what the launcher uses to reach far
#   two_hosts.sh rank COMMAND...          gives a rank its host's log folder and clock
set -euo pipefail
self=$(realpath "$0")
near=192.0.2.1
far=192.0.2.2
cannot_make_hosts=77

on_far() { nsenter --target "$FAR_PID" --net --uts "$@"; }

make_hosts() {
    coproc FAR { exec unshare --net --uts sh -c 'echo ready; read -r line'; } # ends with this shell
    read -r _ <&"${FAR[0]}" || return 1
    export FAR_PID
    ip link add cable type veth peer name cable netns "$FAR_PID" || return 1
    local setup="ip link set lo up && ip link set cable up && ip address add dev cable"
    sh -c "hostname near && $setup $near/24" && on_far sh -c "hostname far && $setup $far/24"
}

role=$1
shift
case $role in
job)
    make_hosts || exit "$cannot_make_hosts"
    mpiexec=$1
    shift
    export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=cable
    export OMPI_MCA_oob_tcp_if_include=cable OMPI_MCA_plm_rsh_agent="$self ssh"
    export OMPI_MCA_async_mpi_finalize=0 # a rank must not close its sockets early
    export PRTE_MCA_plm_ssh_agent="$self ssh"
    "$mpiexec" --host "$near:2,$far:2" --map-by ppr:2:node -n 4 "$self" rank "$@"
    ;;
ssh)
    shift
    on_far sh -c "$*"
    ;;
rank)
    MPISLICE_LOG_DIR=$MPISLICE_LOG_DIR/$(hostname)
    [[ $(hostname) == near ]] || export LD_PRELOAD=$FAR_CLOCK
    exec "$@"
    ;;
esac
