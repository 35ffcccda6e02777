# The sum, count and mean of each ISO week. It splits at every comma, which is right only because
# the date is counted from the start of the line and the amount from its end.
function week_of(date,    part) {
    split(date, part, "-")
    return strftime("%G-W%V", mktime(part[1] " " part[2] " " part[3] " 12 00 00"))
}

BEGIN {
    FS = ","
    getline
}
{
    day_orders[$2]++
    day_total[$2] += $NF
}

END {
    for (date in day_orders) {
        week = week_of(date)
        orders[week] += day_orders[date]
        total[week] += day_total[date]
    }
    for (week in orders)
        printf "%s,%.2f,%d,%.2f\n", week, total[week], orders[week], total[week] / orders[week]
}
