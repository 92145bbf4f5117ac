_gpusig() {
    local stem kind
    local -a reply
    _gpusig_offer "${(@Q)words[2,CURRENT-1]}" "$PREFIX"
    compset -p $((${#PREFIX} - ${#stem}))
    case $kind in
    @files) _files ;;
    @folders) _files -/ ;;
    @chain) _describe 'part of a chain' reply -S '' ;;
    *) _describe argument reply ;;
    esac
}

_gpusig "$@"
