# shellcheck shell=bash
# Bash cuts words at = and :, and replaces only $2, the last piece. So the pieces are joined again first.
_gpusig() {
    local line=${COMP_LINE:0:COMP_POINT} typed=() reply=() word='' i piece stem kind entry
    line=${line#*"${COMP_WORDS[0]}"}
    for ((i = 1; i <= COMP_CWORD; i++)); do
        if [[ $line == [[:space:]]* ]]; then
            ((i == 1)) || typed+=("$word")
            word='' line=${line#"${line%%[![:space:]]*}"}
        fi
        piece=${COMP_WORDS[i]}
        ((i < COMP_CWORD)) || piece=$line
        word+=${piece//[\"\']/} line=${line#"$piece"}
    done

    _gpusig_offer "${typed[@]}" "$word"
    COMPREPLY=()
    case $kind in
    @files) compopt -o default ;;
    @folders) compopt -o dirnames ;;
    *)
        [[ $kind == @words ]] || compopt -o nospace
        for entry in "${reply[@]%%:*}"; do
            [[ $entry != "$stem"* ]] || COMPREPLY+=("$2${entry#"$stem"}")
        done
        ;;
    esac
}

complete -F _gpusig gpusig
