# shellcheck shell=bash
# Sourced by the other scripts, which then run from the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

heading() { printf '\n== %s\n' "$*"; }

# configure PRESET [OPTION...]. Debian's Boost.MPI is built for Open MPI, so that is used even
# where the system's mpicc has been switched to MPICH.
configure() {
    local options=()
    if [[ $1 != mpich ]]; then
        options+=(-DMPISLICE_BOOST=ON)
        if [[ $(command -v mpicc) -ef /usr/bin/mpicc && -x /usr/bin/mpicc.openmpi ]]; then
            options+=(-DMPI_EXECUTABLE_SUFFIX=.openmpi)
        fi
    fi
    cmake --preset "$@" "${options[@]}" --log-level=WARNING
}
