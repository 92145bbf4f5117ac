# shellcheck shell=bash
# What may be typed next, in the language that bash and zsh share.
#
# _gpusig_table KEY... sets `reply` to entries of the form WORD or WORD:HELP, or to one @KIND. It fails for a key that
# it lacks, such as the value of a switch. The keys:
#   verbs   flags VERB   value VERB FLAG   operand VERB PLACE
#   @operators   @signals   @images   options OPERATOR   setting OPERATOR NAME|PLACE

# _gpusig_chain @KIND: in the chain so far, which is $stem, offers an operator, a key or a value.
_gpusig_chain() {
    local stage=${stem##*,} operator settings colons
    operator=${stage%%=*} settings=${stage#*=}
    stem=${settings##*:}
    if [[ $stage != *=* ]]; then
        _gpusig_table "$1"
    elif [[ $stem == *=* ]]; then
        _gpusig_table setting "$operator" "${stem%%=*}"
        stem=${stem#*=}
    else
        local -a values
        colons=${settings//[^:]/}
        [[ $settings != *=* ]] && _gpusig_table setting "$operator" "${#colons}" && values=("${reply[@]}")
        _gpusig_table options "$operator"
        reply+=("${values[@]}")
    fi
}

# _gpusig_flag VERB WORD: if WORD holds a flag that takes a value, sets `flag` to it and `rest` to what follows it.
_gpusig_flag() {
    if [[ $2 == --* ]]; then
        flag=${2%%=*}
        rest=${2#"$flag"}
        _gpusig_table value "$1" "$flag"
        return
    fi
    rest=${2#-}
    while [[ -n $rest ]]; do
        flag=-${rest:0:1} rest=${rest:1}
        _gpusig_table value "$1" "$flag" && return
    done
    return 1
}

# _gpusig_argument VERB WORD...: offers a flag, its value or an operand for the last word.
_gpusig_argument() {
    local verb=$1 place=0 flags_ended='' waiting='' flag rest
    shift
    while (($# > 1)); do
        if [[ -n $waiting ]]; then
            waiting=''
        elif [[ -n $flags_ended || $1 != -?* ]]; then
            place=$((place + 1))
        elif [[ $1 == -- ]]; then
            flags_ended=yes
        elif _gpusig_flag "$verb" "$1" && [[ -z $rest ]]; then
            waiting=$flag
        fi
        shift
    done
    if [[ -n $waiting ]]; then
        _gpusig_table value "$verb" "$waiting"
    elif [[ -n $flags_ended || $1 != -* ]]; then
        _gpusig_table operand "$verb" "$place"
    elif [[ $1 == --*=* ]]; then
        _gpusig_table value "$verb" "${1%%=*}"
        stem=${1#*=}
    else
        _gpusig_table flags "$verb"
    fi
}

# _gpusig_offer WORD...: takes the words after the command, up to the cursor. Sets `stem` to the end of the last word
# that is being completed, and `kind` to @files, @folders, @words or @chain. For the last two, `reply` has the entries.
# shellcheck disable=SC2034 # the caller reads them
_gpusig_offer() {
    for stem; do :; done
    [[ -z ${GPUSIG_PLUGIN_PATH-} ]] || eval "$(command gpusig ops --completion 2>/dev/null)"
    if (($# == 1)); then _gpusig_table verbs; else _gpusig_argument "$@"; fi
    kind=@words
    case "${reply[*]}" in
    @files | @folders) kind=${reply[*]} ;;
    @operators) _gpusig_table @operators ;;
    @signals | @images)
        kind=@chain
        _gpusig_chain "${reply[*]}"
        ;;
    esac
}

