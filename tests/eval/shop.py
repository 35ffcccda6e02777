"""The tools of the goal tasks: `shop.py TOOL`, with the arguments as JSON on stdin."""

import json
import sys
from collections.abc import Callable
from typing import Any

ORDERS = {
    "A-1042": {"status": "shipped", "customer": "C-7", "total": 84},
    "A-2210": {"status": "cancelled", "customer": "C-9", "total": 35},
}
CUSTOMERS = {
    "C-7": {"name": "Customer 7", "city": "Lisbon"},
    "C-9": {"name": "Customer 9", "city": "Osaka"},
}
STOCK = {"kettle": 41, "lamp": 17, "chair": 0}
PRICES = {"kettle": 29, "lamp": 54, "chair": 120}


def found(table: dict[str, Any], key: str, error: str) -> object:
    if key not in table:
        sys.exit(error)
    return table[key]


TOOLS: dict[str, Callable[[dict[str, Any]], object]] = {
    "order.get": lambda a: found(ORDERS, a["id"], "no such order"),
    "customer.get": lambda a: found(CUSTOMERS, a["id"], "no such customer"),
    "stock.get": lambda a: found(STOCK, a["item"], "no such item"),
    "price.get": lambda a: found(PRICES, a["item"], "no such item"),
    "sales.list": lambda a: {"amounts": [day * 37 % 101 for day in range(1, 601)]},
    "math.sum": lambda a: sum(a["numbers"]),
    "ticket.create": lambda a: "ticket T-5 is filed",
    "refund.issue": lambda a: "refunded",
    # These fail tersely on the call that comes to mind first; their `hints` say what to do.
    "weather.get": lambda a: found({"OSL": "snow"}, a["place"], "E12"),
    "rate.get": lambda a: found({"CHF": 1.13}, a["currency"], "E20"),
    "user.get": lambda a: found({"u31": "locked"}, a["user"], "E31"),
    "visits.get": lambda a: found({"2025-03": 5120}, a["month"], "E44"),
    "service.get": lambda a: found({"billing-prod": "degraded"}, a["name"], "E50"),
    "parcel.track": lambda a: sys.exit("E61"),
    "archive.find": lambda a: found({"P88": "delivered"}, a["parcel"], "no such parcel"),
}

if __name__ == "__main__":
    tool, arguments = sys.argv[1], json.load(sys.stdin)
    with open("../received.json", "a") as received:
        print(json.dumps([tool, arguments]), file=received)
    print(json.dumps(TOOLS[tool](arguments)))
