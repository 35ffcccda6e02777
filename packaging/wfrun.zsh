#compdef wfrun
# The program itself knows the candidates; see engine/cli/usage/complete.h.
local line text ret=1
local -a plain lines finished unfinished
plain=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
plain=("${(@)plain/#\~\//$HOME/}")
lines=(${(f)"$("$plain[1]" __complete "${(@)plain[2,-1]}" 2>/dev/null)"})

for line in $lines; do
    case $line in
    :value) compset -P 1 '*=' ;;
    :files) _files && ret=0 ;;
    :yaml) _files -g '*.y(a|)ml(-.)' && ret=0 ;;
    :folders) _files -/ && ret=0 ;;
    *)
        text=${line%%$'\t'*}
        line=${${text//\\/\\\\}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}
        if [[ $text == *= ]]; then unfinished+=($line); else finished+=($line); fi
        ;;
    esac
done
_describe -t words wfrun finished && ret=0
_describe -t inputs input unfinished -S '' && ret=0
return ret
