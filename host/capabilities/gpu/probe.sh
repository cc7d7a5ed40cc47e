# shellcheck shell=sh
# What toolcrib runs on an SSH host, as the input of `sh`. It prints sections, each after a line
# "@toolcrib NAME", so that whatever a login prints can be told apart.

section() {
    printf '\n@toolcrib %s\n%s\n' "$1" "$2"
}

limited() {
    # Closing the connection doesn't end a hung command.
    if command -v timeout >/dev/null; then timeout -s KILL 120 "$@"; else "$@"; fi
}

# Prints stderr last, so that a warning can't land inside the XML.
smi() {
    { errors=$(limited nvidia-smi "$@" 2>&1 >&3); } 3>&1
    code=$?
    printf '\n%s' "$errors"
    return "$code"
}

root_of() {
    awk '$5 == "/" { root = $3 $4 } END { print root }' "/proc/$1/mountinfo" 2>/dev/null
}

# In a container the driver's PIDs and the users' names are not the ones that ps knows.
is_host() {
    [ "$(readlink /proc/self/ns/pid)$(readlink /proc/self/ns/user)" = \
        'pid:[4026531836]user:[4026531837]' ] || return
    root=$(root_of 1)
    [ -z "$root" ] || [ "$root" = "$(root_of self)" ]
}

# One dead GPU can fail the whole command while the others still answer alone.
each_gpu() {
    listed=$(smi -L | grep -c -e '^GPU ' -e '^Unable ')
    index=0
    for folder in /proc/driver/nvidia/gpus/*; do
        [ -d "$folder" ] && index=$((index + 1))
    done
    count=$((listed > index ? listed : index))
    index=0
    while [ "$index" -lt "$count" ]; do
        section "gpu $index" "$(smi -q -x -i "$index")"
        index=$((index + 1))
    done
}

main() {
    export LC_ALL=C PATH="$PATH:/usr/local/nvidia/bin:/usr/lib/wsl/lib"
    if ! command -v nvidia-smi >/dev/null; then
        section missing
        return
    fi
    # Each run can take seconds, so the two go side by side.
    section list "$(smi -L)" &
    all=$(smi -q -x)
    status=$?
    wait
    section all "$all"
    [ "$status" -eq 0 ] || each_gpu
    case "$status $all" in
    [1-9]* | *'<pid>'*) is_host && section owners "$(ps -A -o pid= -o user:64= 2>/dev/null)" ;;
    esac
}

main </dev/null
section end
