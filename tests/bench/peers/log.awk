# The lines of a log by level, code and hour.
function report(kind, tally,    key) {
    for (key in tally)
        printf "%s,%s,%d\n", kind, key, tally[key]
}

{
    by_hour[substr($0, 1, 13)]++
    by_level[$3]++
}
$5 ~ /^E[0-9]+$/ { by_code[$5]++ }

END {
    report("level", by_level)
    report("code", by_code)
    report("hour", by_hour)
}
