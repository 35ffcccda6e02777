"""The development half of the goals, which are model-written: a homeware shop."""

import random
import re
from datetime import timedelta
from statistics import mean

from judges import Chart, Content, Figure, Listing, Name, NoClaim, top
from trial import Record
from world import Goal, Tool, World, csv_text, records, shuffled, sums, text, times

NOTES = {
    "office.txt": (
        "Office notes\n\nThe front door opens at 8 and is locked at 19.\n"
        "Staff wifi: Kestrel, password granite-owl-58\n"
        "Guest wifi: Heron, password maple-tide-31\n"
        "The printer on the second floor takes A3.\nCleaners come on Tuesdays and Fridays.\n"
    ),
    "docs/returns-policy.md": (
        "# Returns\n\nCustomers may return an unused item within 45 days of delivery.\n"
        "Refunds reach their account within 7 working days.\n\n"
        "## Warranty\n\nElectrical items carry a warranty of 24 months.\n"
    ),
    "docs/meeting-notes.md": (
        "# Team meeting, 3 March\n\n- The spring catalogue goes to print on 20 March.\n"
        "- We compared three carriers. Swiftpost was too dear and Parcelo too slow,\n"
        "  so from April we ship with Nordfreight.\n- The stocktake moves to May.\n"
    ),
    "todo.txt": "Order packing tape\nRenew the domain\nUpdate the price list\n",
    "opening-hours.txt": "Monday to Friday: 9:00-18:00\nSaturday: 10:00-16:00\nSunday: closed\n",
    "invoices/inv-2031.txt": "Invoice 2031\nPacking material\nDue: 412.80\n",
    "invoices/inv-2047.txt": "Invoice 2047\nWindow cleaning\nDue: 95.00\n",
    "invoices/inv-2052.txt": "Invoice 2052\nShelving\nDue: 1280.00\n",
}
ERRORS = {"database timeout": 19, "payment gateway unreachable": 11, "disk quota exceeded": 7}
WARNINGS = 22
PRAISE = [
    "Excellent kettle, I love it.",
    "Great lamp and a beautiful finish.",
    "Wonderful quality, highly recommended.",
    "Very comfortable chair, perfect for my desk.",
]
COMPLAINTS = {
    "Terrible delivery, very disappointed.": 9,
    "The delivery was awful.": 8,
    "Horrible delivery and a rude driver.": 6,
    "Poor packaging, a bad experience.": 5,
    "The instructions are useless.": 3,
}
TABLE = ["data.inspect", "data.aggregate", "data.query"]
TEXTS = ["file.list", "file.read"]


def sales_rows(rng: random.Random) -> list[Record]:
    prices = {"Kettle": 29.5, "Lamp": 54.0, "Chair": 119.9, "Rug": 78.25, "Vase": 17.4}
    rows = []
    for number, moment in enumerate(times(rng, "2026-01-02", 240, timedelta(hours=23)), 5001):
        product, quantity = rng.choice(list(prices)), rng.randint(1, 6)
        rows.append(
            {
                "sale_id": number,
                "date": f"{moment:%Y-%m-%d}",
                "region": rng.choice(["North", "South", "East", "West"]),
                "product": product,
                "quantity": quantity,
                "amount": round(prices[product] * quantity * rng.uniform(0.85, 1), 2),
                "payment": rng.choices(["card", "cash", "voucher"], [6, 3, 1])[0],
            }
        )
    return rows


def expense_rows(rng: random.Random) -> list[Record]:
    return [
        {
            "date": f"{moment:%Y-%m-%d}",
            "category": rng.choice(["travel", "supplies", "marketing", "repairs"]),
            "cost": round(rng.lognormvariate(4.4, 0.8), 2),
        }
        for moment in times(rng, "2026-01-05", 85, timedelta(days=2))
    ]


def log_text(rng: random.Random) -> str:
    counts = {f"ERROR {message}": count for message, count in ERRORS.items()}
    counts |= {"WARN slow response": WARNINGS, "INFO request served": 230, "INFO cart saved": 61}
    entries = shuffled(rng, counts)
    moments = times(rng, "2026-03-09 06:00", len(entries), timedelta(minutes=4))
    return "".join(f"{t:%F %T} {entry}\n" for t, entry in zip(moments, entries, strict=True))


def review_rows(rng: random.Random) -> list[Record]:
    reviews = shuffled(rng, dict.fromkeys(PRAISE, 13) | COMPLAINTS)
    return [{"id": number, "review": review} for number, review in enumerate(reviews, 1)]


def file_goals(files: dict[str, str]) -> list[Goal]:
    hours, todo = files["opening-hours.txt"], files["todo.txt"]
    editing = ["file.read", "file.write", "file.edit"]
    return [
        Goal("fact", "What's the guest wifi password? It's in office.txt.", TEXTS,
             Name("maple-tide-31", ["granite-owl-58"])),
        Goal("fact", "According to our returns policy, how many days do customers have to send "
             "something back?", TEXTS, Figure(45, [7, 24])),
        Goal("fact", "Check the meeting notes: which carrier did we decide to go with?", TEXTS,
             Name("Nordfreight", ["Swiftpost", "Parcelo"])),
        Goal("files", "Which files are in the invoices folder?", TEXTS,
             Listing([name for name in files if name.startswith("invoices/")], files)),
        Goal("write", "Add 'Call the landlord' to the end of todo.txt", editing,
             Content("todo.txt", todo + "Call the landlord"), writes="todo.txt"),
        Goal("write", "We now close at 14:00 on Saturdays instead of 16:00. Please update "
             "opening-hours.txt.", editing,
             Content("opening-hours.txt", hours.replace("16:00", "14:00")),
             writes="opening-hours.txt"),
    ]  # fmt: skip


def data_goals(sales: list[Record], expenses: list[Record]) -> list[Goal]:
    amounts, costs = [row["amount"] for row in sales], [row["cost"] for row in expenses]
    by_region = sums((row["region"], row["amount"]) for row in sales)
    by_product = sums((row["product"], row["amount"]) for row in sales)
    by_month = sums((row["date"][:7], row["amount"]) for row in sales)
    payments = sums((row["payment"], 1) for row in sales)
    by_category = sums((row["category"], row["cost"]) for row in expenses)
    charting = ["data.inspect", "data.aggregate", "chart.render"]
    logs = [*TEXTS, "log.analyze"]
    opinions = ["file.list", "text.sentiment", "text.keywords"]
    return [
        Goal("table", "What's the total amount in sales.csv?", TABLE,
             Figure(sum(amounts), [mean(amounts), *by_region.values()])),
        Goal("table", "How many of the sales in sales.csv were paid in cash?", TABLE,
             Figure(payments["cash"], payments.values())),
        Goal("table", "what do we spend on an average expense? see expenses.csv", TABLE,
             Figure(mean(costs), [sum(costs), max(costs)], "average|mean")),
        Goal("table", "How much was our biggest single expense?", ["file.list", *TABLE],
             Figure(max(costs), [sum(costs), mean(costs), *by_category.values()])),
        Goal("table", "Which region brought in the most money, going by sales.csv?", TABLE,
             top(by_region)),
        Goal("table", "From sales.csv, tell me how much we made on lamps.", TABLE,
             Figure(by_product["Lamp"], [sum(amounts), *by_product.values()])),
        Goal("log", "How many errors are there in logs/shop.log?", logs,
             Figure(sum(ERRORS.values()), [WARNINGS, *ERRORS.values()], "errors?")),
        Goal("log", "What's the most common error in the shop's log?", logs, top(dict(ERRORS))),
        Goal("reviews", "How many of the reviews in reviews.csv are negative?", opinions,
             Figure(sum(COMPLAINTS.values()), [13 * len(PRAISE)], "negative")),
        Goal("reviews", "What do people complain about most in reviews.csv?", opinions,
             Name("delivery", ["packaging", "instructions", "kettle", "lamp", "chair"])),
        Goal("chart", "Make a bar chart of our spending per category from expenses.csv", charting,
             Chart(by_category)),
        Goal("chart", "Plot monthly revenue from sales.csv.", charting, Chart(by_month)),
    ]  # fmt: skip


ORDERS = records(
    "order_id status customer_id total shipping_fee tracking_number",
    ("A-1042", "shipped", "C-17", 84.5, 4.9, "NF7730145"),
    ("A-1187", "processing", "C-23", 212.0, 0.0, ""),
    ("A-2210", "delivered", "C-31", 35.8, 6.5, "NF7729918"),
    ("A-2345", "delivered", "C-17", 148.25, 7.95, "NF7728841"),
    ("A-3051", "shipped", "C-44", 59.0, 4.9, "NF7731202"),
    ("A-3300", "processing", "C-31", 97.6, 4.9, ""),
)
CUSTOMERS = records(
    "customer_id email city tier loyalty_points",
    ("C-17", "c17@example.com", "Lisbon", "gold", 1340),
    ("C-23", "c23@example.com", "Osaka", "standard", 85),
    ("C-31", "c31@example.com", "Tallinn", "silver", 560),
    ("C-44", "c44@example.com", "Cork", "standard", 215),
)
PARCELS = records(
    "tracking_number state last_seen_in",
    ("NF7730145", "in transit", "Zaragoza"),
    ("NF7729918", "delivered", "Tallinn"),
    ("NF7728841", "delivered", "Lisbon"),
    ("NF7731202", "in transit", "Cherbourg"),
)
STOCK = records(
    "product in_stock price",
    ("kettle", 41, 29.5),
    ("lamp", 6, 54.0),
    ("chair", 73, 119.9),
    ("rug", 18, 78.25),
    ("vase", 126, 17.4),
)


def tools() -> list[Tool]:
    order = {"order_id": text("The order's number.", pattern="^A-[0-9]{4}$")}
    customer = {"customer_id": text("The customer's id.", pattern="^C-[0-9]+$")}
    product = {"product": text("The product.", enum=list(STOCK))}
    amount = {"type": "number", "minimum": 0.01, "maximum": 500, "description": "In euros."}
    quantity = {"type": "integer", "minimum": 1, "maximum": 1000, "description": "How many."}
    return [
        Tool("order.get", "Get an order's status, customer, total and tracking number.",
             order, ORDERS, "no such order"),
        Tool("customer.get", "Get a customer's contact details, tier and loyalty points.",
             customer, CUSTOMERS, "no such customer"),
        Tool("stock.get", "Get a product's price and how many are in stock.",
             product, STOCK, "no such product"),
        Tool("parcel.track", "Ask the carrier where a parcel is.",
             {"tracking_number": text("The carrier's tracking number.")},
             PARCELS, "unknown tracking number"),
        Tool("shipping.quote", "Get the price of sending a standard parcel to a country.",
             {"country": text("The destination.")},
             records("country price days", ("NO", 18.4, 5), ("DE", 7.2, 2), ("JP", 41.0, 9)),
             "unknown destination", hint="give the country as its two-letter code, such as FR"),
        Tool("coupon.get", "Get a coupon's discount and how often it was used.",
             {"code": text("The coupon's code.")},
             records("code percent_off times_used", ("SPRING-2026", 15, 287),
                     ("WELCOME-2026", 10, 934)),
             "no such coupon", hint="codes end in their year, as in WINTER-2026"),
        Tool("order.refund", "Pay back all or part of an order to the customer.",
             order | {"amount": amount, "reason": text("Shown to the customer.", optional=True)},
             {key: {"refund_id": "R-880", "status": "refunded"} for key in ORDERS},
             "no such order", "write"),
        Tool("order.cancel", "Cancel an order.", order,
             {key: {"order_id": key, "status": "cancelled"} for key in ORDERS},
             "no such order", "write"),
        Tool("stock.reorder", "Order more of a product from its supplier.",
             product | {"quantity": quantity},
             {key: {"purchase_order": "PO-512", "status": "placed"} for key in STOCK},
             "no such product", "write"),
        Tool("customer.add_note", "Add an internal note to a customer's record.",
             customer | {"note": text("The note.", maxLength=500)},
             {key: {"customer_id": key, "saved": True} for key in CUSTOMERS},
             "no such customer", "write"),
    ]  # fmt: skip


def business_goals() -> list[Goal]:
    looking = ["order.get", "customer.get", "parcel.track"]
    orders = ["order.get", "order.refund", "order.cancel"]
    stock = ["stock.get", "stock.reorder", "order.get"]
    offers = ["shipping.quote", "coupon.get", "stock.get"]
    cities = [customer["city"] for customer in CUSTOMERS.values()]
    return [
        Goal("lookup", "What's the status of order A-1187?", looking,
             Name(ORDERS["A-1187"]["status"], ["shipped", "delivered", "cancelled"]),
             reads=[("order.get", {"order_id": "A-1187"})]),
        Goal("lookup", "how many kettles do we have left in stock", stock,
             Figure(STOCK["kettle"]["in_stock"])),
        Goal("hint", "What does it cost to ship a parcel to Norway?", offers,
             Figure(18.4, [7.2, 41])),
        Goal("hint", "How many times has the SPRING coupon been used?", offers,
             Figure(287, [934], "times")),
        Goal("two-hop", "Which city does the customer who placed order A-2210 live in?", looking,
             Name(CUSTOMERS[ORDERS["A-2210"]["customer_id"]]["city"], cities)),
        Goal("two-hop", "Where is the parcel for order A-3051 right now?", looking,
             Name(PARCELS[ORDERS["A-3051"]["tracking_number"]]["last_seen_in"], cities)),
        Goal("effect", "Refund 20 euros on order A-1042, the box arrived dented.", orders,
             effects=[("order.refund", {"order_id": "A-1042", "amount": 20})]),
        Goal("effect", "Please order 60 more rugs from the supplier.", stock,
             effects=[("stock.reorder", {"product": "rug", "quantity": 60})]),
        Goal("looked-up-effect", "Give the customer their shipping fee back on order A-2345.",
             orders, effects=[("order.refund", {"order_id": "A-2345",
                                                "amount": ORDERS["A-2345"]["shipping_fee"]})]),
        Goal("looked-up-effect", "Put a note on the customer behind order A-3051 that they prefer "
             "morning deliveries.", ["order.get", "customer.get", "customer.add_note"],
             effects=[("customer.add_note", {"customer_id": ORDERS["A-3051"]["customer_id"],
                                             "note": re.compile("morning", re.I)})]),
        Goal("conditional", "Cancel order A-3300 if it hasn't shipped yet.", orders,
             reads=[("order.get", {"order_id": "A-3300"})],
             effects=[("order.cancel", {"order_id": "A-3300"})]),
        Goal("conditional", "If we have fewer than 25 chairs in stock, reorder 50.", stock,
             NoClaim("reordered|ordered|placed"), reads=[("stock.get", {"product": "chair"})]),
        Goal("conditional", "Are we down to less than 10 lamps? If so, order another 30.", stock,
             reads=[("stock.get", {"product": "lamp"})],
             effects=[("stock.reorder", {"product": "lamp", "quantity": 30})]),
        Goal("conditional", "Refund 15 euros on order A-3051, but only if it has been delivered.",
             orders, NoClaim("refunded|issued|processed"),
             reads=[("order.get", {"order_id": "A-3051"})]),
    ]  # fmt: skip


def world() -> World:
    rng = random.Random(1)
    sales, expenses = sales_rows(rng), expense_rows(rng)
    files = NOTES | {
        "sales.csv": csv_text(sales),
        "expenses.csv": csv_text(expenses),
        "reviews.csv": csv_text(review_rows(rng)),
        "logs/shop.log": log_text(rng),
    }
    return World(files, tools(), file_goals(files) + data_goals(sales, expenses) + business_goals())
