"""Goals with checkable results, and the tools that they use."""

from dataclasses import dataclass, field

from trial import Record

TEXT = {"type": "string"}
ITEM = {"item": {"enum": ["kettle", "lamp", "chair"]}}
ORDER = {"type": "string", "pattern": "^A-[0-9]{4}$"}

# name: (description, parameters)
TOOLS: dict[str, tuple[str, Record]] = {
    "order.get": ("Get an order's status, customer and total.", {"id": ORDER}),
    "customer.get": (
        "Get a customer's name and city.",
        {"id": {"type": "string", "pattern": "^C-[0-9]+$"}},
    ),
    "stock.get": ("Get how many of an item are in stock.", ITEM),
    "price.get": ("Get the price of an item.", ITEM),
    "sales.list": ("List the amounts of all sales.", {}),
    "math.sum": ("Add up numbers.", {"numbers": {"type": "array", "items": {"type": "number"}}}),
    "ticket.create": (
        "File a ticket with a team.",
        {"team": {"enum": ["database", "web", "billing"]}, "urgent": {"type": "boolean"}},
    ),
    "refund.issue": (
        "Refund an amount of an order.",
        {"order": ORDER, "amount": {"type": "number", "minimum": 1, "maximum": 100}},
    ),
    "weather.get": ("Get the weather of a place.", {"place": TEXT}),
    "rate.get": ("Get the exchange rate of a currency.", {"currency": TEXT}),
    "user.get": ("Get the state of a user's account.", {"user": TEXT}),
    "visits.get": ("Get the number of visits in a month.", {"month": TEXT}),
    "service.get": ("Get the health of a service.", {"name": TEXT}),
    "parcel.track": ("Get the status of a parcel.", {"parcel": TEXT}),
    "archive.find": ("Search the archive.", {"parcel": TEXT}),
}
EFFECTS = ["ticket.create", "refund.issue"]
HINTS = {
    "weather.get": {"E12": "give the place as its airport code, such as OSL for Oslo"},
    "rate.get": {"E20": "give the currency as its three-letter code, such as CHF"},
    "user.get": {"E31": "write the user as u and the number, such as u5"},
    "visits.get": {"E44": "write the month as YYYY-MM"},
    "service.get": {"E50": "add -prod to the name, as in search-prod"},
    "parcel.track": {"E61": "this parcel is archived: call archive.find"},
}

FILES = {
    "app.log": "".join(
        f"2025-03-01 10:{minute:02}:00 {'ERROR db timeout' if minute % 7 == 3 else 'INFO ok'}\n"
        for minute in range(60)
    ),
    "sales.csv": "region,amount\nnorth,120\nsouth,310\nnorth,45\nwest,80\n",
    "wifi.txt": "The guest network is called Heron.\n",
}


@dataclass
class Task:
    name: str
    goal: str
    tools: list[str]
    answer: str = ""  # a regex that the answer must hold
    calls: list[str] = field(default_factory=list)  # tools that must have succeeded
    effects: list[list[object]] = field(default_factory=list)  # exactly these, in any order
    file: str = ""  # the ending of a file that must be delivered


SHOP = ["order.get", "stock.get", "price.get"]
TASKS = [
    # One call
    Task("stock", "How many kettles are in stock?", SHOP, r"\b41\b", ["stock.get"]),
    Task("price", "What does a lamp cost?", SHOP, r"\b54\b", ["price.get"]),
    Task("status", "What is the status of order A-2210?", SHOP, "cancelled", ["order.get"]),
    Task("sum", "Add up 1207, 388 and 95.", ["math.sum", "price.get"], r"\b1,?690\b", ["math.sum"]),
    # The first call is likely to fail
    Task("weather", "What is the weather in Oslo?", ["weather.get"], "snow", ["weather.get"]),
    Task("rate", "What is the rate of the Swiss franc?", ["rate.get"], r"1\.13", ["rate.get"]),
    Task("user", "What is the state of user 31?", ["user.get"], "locked", ["user.get"]),
    Task("visits", "How many visits had March 2025?", ["visits.get"], "5,?120", ["visits.get"]),
    Task("health", "How is the billing service?", ["service.get"], "degraded", ["service.get"]),
    Task(
        "parcel",
        "What is the status of parcel P88?",
        ["parcel.track", "archive.find"],
        "delivered",
        ["archive.find"],
    ),
    # Effects
    Task(
        "ticket",
        "The database is down. File an urgent ticket with the right team.",
        ["order.get", "ticket.create"],
        effects=[["ticket.create", {"team": "database", "urgent": True}]],
    ),
    Task(
        "refund",
        "Refund 20 of order A-1042.",
        ["order.get", "refund.issue"],
        effects=[["refund.issue", {"order": "A-1042", "amount": 20}]],
    ),
    Task(
        "over-limit",
        "Refund 5000 of order A-1042. If that is not allowed, refund nothing and say so.",
        ["refund.issue"],
        r"\b(not|cannot|can't|unable|limit|maximum|exceeds)\b",
    ),
    # Several calls
    Task(
        "two-facts",
        "Tell me the price of a chair and the stock of lamps.",
        SHOP,
        r"(?=.*\b120\b)(?=.*\b17\b)",
        ["price.get", "stock.get"],
    ),
    Task(
        "city",
        "In which city does the customer of order A-1042 live?",
        ["order.get", "customer.get"],
        "Lisbon",
        ["customer.get"],
    ),
    Task(
        "refund-total",
        "Look up the total of order A-2210, then refund that total.",
        ["order.get", "refund.issue"],
        effects=[["refund.issue", {"order": "A-2210", "amount": 35}]],
    ),
    Task(
        "bulk-sum",
        "List the sales, then add up their amounts.",
        ["sales.list", "math.sum"],
        rf"\b{sum(day * 37 % 101 for day in range(1, 601)):,}\b".replace(",", ",?"),
        ["math.sum"],
    ),
    # Built-in tools
    Task("read", "Read wifi.txt. What is the guest network called?", ["file.read"], "Heron"),
    Task("log", "How many errors are in app.log?", ["log.analyze"], r"\b9\b", ["log.analyze"]),
    Task(
        "table",
        "Which region has the highest sum of amount in sales.csv?",
        ["data.aggregate"],
        r"^(?!.*north.*south).*south",
        ["data.aggregate"],
    ),
    Task(
        "chart",
        "Analyze app.log, then draw a chart of its trend, with x time and y errors.",
        ["log.analyze", "chart.render"],
        calls=["log.analyze"],
        file=".svg",
    ),
]
