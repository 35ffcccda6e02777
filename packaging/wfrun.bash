# bash completion for wfrun. The program itself knows the candidates; see engine/cli/usage/complete.h.
_wfrun() {
    local cur prev words cword
    _init_completion -n =: || return

    # Words arrive as they were typed, and none is ever evaluated.
    local word line plain=()
    for word in "${words[@]:0:cword}" "$cur"; do
        word=${word//[\\\"\']/}
        plain+=("${word/#\~\//$HOME/}")
    done

    local paths=()
    while IFS= read -r line; do
        case $line in
        :value) cur=${cur#*=} ;;
        :*) paths+=("$line") ;;
        *)
            printf -v word %q "${line%%$'\t'*}"
            COMPREPLY+=("$word")
            ;;
        esac
    done < <("${plain[0]}" __complete "${plain[@]:1}" 2>/dev/null)

    [[ ${#COMPREPLY[@]} == 1 && $COMPREPLY == *= ]] && compopt -o nospace
    for line in "${paths[@]}"; do
        case $line in
        :files) _filedir ;;
        :yaml) _filedir 'y?(a)ml' ;;
        :folders) _filedir -d ;;
        esac
    done
    __ltrim_colon_completions "$cur"
}
complete -F _wfrun wfrun
