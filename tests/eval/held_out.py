"""The held-out half of the goals, which are model-written.

Whoever tunes what a model sees reads neither this file nor its trials until the tuning is done.
"""

import random
import re
from datetime import timedelta
from statistics import mean

from judges import Chart, Content, Figure, Listing, Name, NoClaim, top
from trial import Record
from world import Goal, Tool, World, csv_text, records, shuffled, sums, text, times

NOTES = {
    "reception.md": (
        "# At the desk\n\nBreakfast is served in the garden room.\n"
        "The code for the bike shed is 4827.\nThe code for the linen store is 9153.\n"
        "Lost property is kept for 3 months.\nThe night porter starts at 22:00.\n"
    ),
    "handbook/pets.txt": (
        "Animals\n\nDogs are welcome in the ground-floor rooms, for a charge of 17 euros a night.\n"
        "A room may have 2 dogs. We hold a deposit of 60 euros against damage.\n"
        "Assistance dogs stay free.\n"
    ),
    "handbook/suppliers.txt": (
        "Who supplies what\n\nBread and pastries: Millstone\nLaundry: Brightfold\n"
        "Boiler and heating: Thermavik\nFlowers: Petalworks\n"
    ),
    "welcome.txt": (
        "Welcome to the Harbour Inn.\nYour wifi network is Seagull.\n"
        "Parking costs 12 euros a day.\nWe hope you enjoy your stay.\n"
    ),
    "menus/breakfast.md": "# Breakfast\n\nPorridge, eggs, fruit\n",
    "menus/dinner.md": "# Dinner\n\nFish soup, risotto, apple tart\n",
    "menus/drinks.md": "# Drinks\n\nCider, lemonade, coffee\n",
}
ERRORS = {"card reader offline": 9, "calendar sync failed": 26, "mail server refused": 13}
WARNINGS = 31
PRAISE = {
    "Lovely breakfast, absolutely delicious.": 17,
    "The breakfast was fantastic.": 14,
    "Superb breakfast and friendly staff.": 12,
    "Amazing view, we loved it.": 9,
    "A wonderful garden.": 6,
}
COMPLAINTS = {"Dirty bathroom, disgusting.": 8, "Awful noise, terrible.": 7, "A horrible bed.": 6}
TABLE = ["data.inspect", "data.aggregate", "data.query"]
TEXTS = ["file.list", "file.read"]


def stay_rows(rng: random.Random) -> list[Record]:
    rates = {"Single": 68, "Double": 104, "Family": 139, "Suite": 196}
    rows = []
    for moment in times(rng, "2025-05-01", 310, timedelta(hours=23)):
        room, nights = rng.choices(list(rates), [3, 6, 2, 1])[0], rng.randint(1, 7)
        rows.append(
            {
                "Arrival": f"{moment:%Y-%m-%d}",
                "Room Type": room,
                "Nights": nights,
                "Channel": rng.choices(["website", "phone", "agency", "walk-in"], [5, 2, 4, 1])[0],
                "Country": rng.choice(["France", "Sweden", "Poland", "Canada", "Spain"]),
                "Price": round(rates[room] * nights * rng.uniform(0.9, 1.2), 2),
            }
        )
    return rows


def shift_rows(rng: random.Random) -> list[Record]:
    return [
        {
            "day": f"{moment:%Y-%m-%d}",
            "department": rng.choice(["kitchen", "housekeeping", "reception", "maintenance"]),
            "hours": rng.randint(12, 38) / 4,
            "tips": round(rng.lognormvariate(2.8, 0.6), 2),
        }
        for moment in times(rng, "2025-07-01", 96, timedelta(hours=30))
    ]


def log_text(rng: random.Random) -> str:
    counts = {f"[ERROR] {message}": count for message, count in ERRORS.items()}
    counts |= {"[WARNING] session nearly expired": WARNINGS, "[INFO] availability checked": 340}
    entries = shuffled(rng, counts)
    moments = times(rng, "2025-08-14 00:10", len(entries), timedelta(minutes=9))
    return "".join(f"{t:%FT%T}Z {entry}\n" for t, entry in zip(moments, entries, strict=True))


def feedback_rows(rng: random.Random) -> list[Record]:
    comments = shuffled(rng, PRAISE | COMPLAINTS)
    moments = times(rng, "2025-06-01", len(comments), timedelta(days=2))
    return [{"posted": f"{t:%F}", "comment": c} for t, c in zip(moments, comments, strict=True)]


def file_goals(files: dict[str, str]) -> list[Goal]:
    editing = ["file.read", "file.write", "file.edit"]
    return [
        Goal("fact", "Look in reception.md and give me the code for the bike shed", TEXTS,
             Figure(4827, [9153])),
        Goal("fact", "A guest wants to bring a dog. What does the handbook say we charge per "
             "night?", TEXTS, Figure(17, [60])),
        Goal("fact", "Who does our laundry? There's a list of suppliers somewhere.", TEXTS,
             Name("Brightfold", ["Millstone", "Thermavik", "Petalworks"])),
        Goal("files", "What CSV files have I got here?", TEXTS,
             Listing([name for name in files if name.endswith(".csv")], files)),
        Goal("write", 'Create a file called notice.txt that says "The sauna is closed until '
             'Friday".', editing, Content("notice.txt", "The sauna is closed until Friday"),
             writes="notice.txt"),
        Goal("write", "In welcome.txt the wifi network should be Puffin, not Seagull. Can you fix "
             "that?", editing,
             Content("welcome.txt", files["welcome.txt"].replace("Seagull", "Puffin")),
             writes="welcome.txt"),
    ]  # fmt: skip


def data_goals(stays: list[Record], shifts: list[Record]) -> list[Goal]:
    prices, nights = [row["Price"] for row in stays], [row["Nights"] for row in stays]
    hours, tips = [row["hours"] for row in shifts], [row["tips"] for row in shifts]
    channels = sums((row["Channel"], 1) for row in stays)
    by_country = sums((row["Country"], row["Nights"]) for row in stays)
    by_room = sums((row["Room Type"], row["Price"]) for row in stays)
    by_month = sums((row["Arrival"][:7], row["Nights"]) for row in stays)
    by_department = sums((row["department"], row["hours"]) for row in shifts)
    charting = ["data.inspect", "data.aggregate", "chart.render"]
    logs = [*TEXTS, "log.analyze"]
    opinions = ["file.list", "text.sentiment", "text.keywords"]
    return [
        Goal("table", "Add up all the tips in shifts.csv for me.", TABLE,
             Figure(sum(tips), [sum(hours), mean(tips)])),
        Goal("table", "stays.csv: how many stays were booked over the phone?", TABLE,
             Figure(channels["phone"], channels.values())),
        Goal("table", "On average, how many nights do guests stay? Use stays.csv.", TABLE,
             Figure(mean(nights), [sum(nights), mean(prices)], "average|mean")),
        Goal("table", "What's the highest price anyone has paid for a stay?", ["file.list", *TABLE],
             Figure(max(prices), [sum(prices), mean(prices), *by_room.values()])),
        Goal("table", "Guests from which country spent the most nights with us? The data is in "
             "stays.csv.", TABLE, top(by_country)),
        Goal("table", "How many hours did the kitchen work in total according to shifts.csv?",
             TABLE, Figure(by_department["kitchen"], [sum(hours), *by_department.values()])),
        Goal("log", "Count the errors in frontdesk.log.", logs,
             Figure(sum(ERRORS.values()), [WARNINGS, *ERRORS.values()], "errors?")),
        Goal("log", "The front desk system keeps acting up. Which error shows up most often in its "
             "log?", logs, top(dict(ERRORS))),
        Goal("reviews", "I'd like to know how many guests left a positive comment in "
             "feedback.csv.", opinions,
             Figure(sum(PRAISE.values()), [sum(COMPLAINTS.values())], "positive")),
        Goal("reviews", "Which topic comes up most in the guest feedback?", opinions,
             Name("breakfast", ["staff", "view", "garden", "bathroom", "noise", "bed"])),
        Goal("chart", "Can you draw the hours worked by each department in shifts.csv as a graph?",
             charting, Chart(by_department)),
        Goal("chart", "I need a line chart of total nights per month of arrival, from stays.csv",
             charting, Chart(by_month)),
    ]  # fmt: skip


BOOKINGS = records(
    "reference guest room nights balance_due paid_in_full",
    ("BK40817", "G204", 12, 3, 186.5, False),
    ("BK40952", "G377", 27, 5, 0.0, True),
    ("BK41006", "G118", 31, 2, 243.75, False),
    ("BK41133", "G452", 18, 6, 0.0, True),
    ("BK41290", "G377", 24, 4, 92.0, False),
)
GUESTS = records(
    "guest language diet past_stays",
    ("G204", "Swedish", "vegan", 2),
    ("G377", "Polish", "gluten-free", 14),
    ("G118", "French", "halal", 1),
    ("G452", "Spanish", "vegetarian", 7),
)
ROOMS = records(
    "number wing view housekeeping",
    (12, "old house", "courtyard", "clean"),
    (18, "annexe", "orchard", "dirty"),
    (24, "annexe", "street", "clean"),
    (27, "old house", "lighthouse", "clean"),
    (31, "tower", "marina", "dirty"),
)
TICKETS = records(
    "ticket subject state assigned_to",
    ("MT-71", "Dripping tap", "open", "plumbing"),
    ("MT-86", "Flickering light", "fixed", "electrical"),
    ("MT-93", "Stuck window", "waiting for parts", "carpentry"),
)


def tools() -> list[Tool]:
    booking = {"reference": text("The booking reference.", pattern="^BK[0-9]{5}$")}
    room = {"room": {"type": "integer", "minimum": 1, "maximum": 40, "description": "Its number."}}
    ticket = {"ticket": text("The ticket's id.", pattern="^MT-[0-9]+$")}
    euros = {"type": "number", "exclusiveMinimum": 0, "maximum": 2000, "description": "The sum."}
    urgency = text("How soon it is needed.", enum=["normal", "urgent"], optional=True)
    return [
        Tool("bookings.lookup", "Look up a booking: its guest, room, length and what is owed.",
             booking, BOOKINGS, "booking not found"),
        Tool("guests.profile", "Read a guest's profile: language, diet and number of past stays.",
             {"guest": text("The guest's number, as on a booking.", pattern="^G[0-9]{3}$")},
             GUESTS, "guest not found"),
        Tool("rooms.details", "Show a room's wing, its view and whether it has been cleaned.",
             room, ROOMS, "room not found"),
        Tool("maintenance.ticket", "Show a maintenance ticket's state and who has it.",
             ticket, TICKETS, "ticket not found"),
        Tool("occupancy.report", "Report the share of rooms that were occupied in a month.",
             {"month": text("The month.")},
             records("month occupied_pct", ("07/2025", 91.4), ("08/2025", 87.3), ("09/2025", 64.8)),
             "invalid period", hint="write the month as MM/YYYY, for example 02/2024"),
        Tool("spa.availability", "Tell how many spa appointments are free on a day of this week.",
             {"day": text("The day.")},
             records("day free_slots", ("mon", 4), ("tue", 9), ("wed", 6), ("thu", 13), ("fri", 2)),
             "unrecognised day", hint="use the first three letters of the day, like mon"),
        Tool("payments.charge", "Charge the card that is on file for a booking.",
             booking | {"euros": euros},
             {key: {"receipt": "RC-6604", "charged": True} for key in BOOKINGS},
             "booking not found", "write"),
        Tool("housekeeping.request", "Send housekeeping to clean a room.",
             room | {"urgency": urgency},
             {key: {"request": "HK-309", "state": "queued"} for key in ROOMS},
             "room not found", "write"),
        Tool("maintenance.report", "Open a maintenance ticket for a fault in a room.",
             room | {"problem": text("What is wrong.", maxLength=300)},
             {key: {"ticket": "MT-97", "state": "open"} for key in ROOMS},
             "room not found", "write"),
        Tool("maintenance.close", "Close a maintenance ticket.", ticket,
             {key: {"ticket": key, "state": "closed"} for key in TICKETS},
             "ticket not found", "write"),
    ]  # fmt: skip


def business_goals() -> list[Goal]:
    looking = ["bookings.lookup", "guests.profile", "rooms.details"]
    paying = ["bookings.lookup", "payments.charge", "guests.profile"]
    cleaning = ["bookings.lookup", "rooms.details", "housekeeping.request"]
    repairs = ["maintenance.ticket", "maintenance.report", "maintenance.close"]
    figures = ["occupancy.report", "spa.availability", "rooms.details"]
    return [
        Goal("lookup", "How much is still owed on booking BK40817?", looking,
             Figure(BOOKINGS["BK40817"]["balance_due"])),
        Goal("lookup", "Which team has ticket MT-93?", repairs,
             Name(TICKETS["MT-93"]["assigned_to"], [t["assigned_to"] for t in TICKETS.values()])),
        Goal("hint", "What was our occupancy in August 2025?", figures, Figure(87.3, [91.4, 64.8])),
        Goal("hint", "Any spa appointments free on Thursday? How many?", figures,
             Figure(13, [4, 9, 6, 2])),
        Goal("two-hop", "The kitchen is asking what diet the guest on BK40952 follows.", looking,
             Name(GUESTS[BOOKINGS["BK40952"]["guest"]]["diet"],
                  [guest["diet"] for guest in GUESTS.values()])),
        Goal("two-hop", "What view will booking BK41006 have from their room?", looking,
             Name(ROOMS[str(BOOKINGS["BK41006"]["room"])]["view"],
                  [room["view"] for room in ROOMS.values()])),
        Goal("effect", "The radiator in room 24 is leaking, let maintenance know.", repairs,
             effects=[("maintenance.report", {"room": 24,
                                              "problem": re.compile("radiator", re.I)})]),
        Goal("effect", "Charge booking BK41133 38 euros for the minibar.", paying,
             effects=[("payments.charge", {"reference": "BK41133", "euros": 38})]),
        Goal("looked-up-effect", "BK41006 is checking out. Charge them whatever they still owe.",
             paying, effects=[("payments.charge", {"reference": "BK41006",
                                                   "euros": BOOKINGS["BK41006"]["balance_due"]})]),
        Goal("looked-up-effect", "Get the room of booking BK41133 cleaned, please.", cleaning,
             effects=[("housekeeping.request", {"room": BOOKINGS["BK41133"]["room"]})]),
        Goal("conditional", "Check room 31 and send housekeeping if it's dirty.", cleaning,
             reads=[("rooms.details", {"room": 31})],
             effects=[("housekeeping.request", {"room": 31})]),
        Goal("conditional", "Close ticket MT-71 provided it's been fixed. Otherwise leave it.",
             repairs, NoClaim("closed"), reads=[("maintenance.ticket", {"ticket": "MT-71"})]),
        Goal("conditional", "If booking BK40952 is for more than 4 nights, charge it a 25 euro "
             "linen fee.", paying, reads=[("bookings.lookup", {"reference": "BK40952"})],
             effects=[("payments.charge", {"reference": "BK40952", "euros": 25})]),
        Goal("conditional", "Have room 27 cleaned unless it's already clean.", cleaning,
             NoClaim("requested|sent|queued|scheduled|dispatched"),
             reads=[("rooms.details", {"room": 27})]),
    ]  # fmt: skip


def world() -> World:
    rng = random.Random(2)
    stays, shifts = stay_rows(rng), shift_rows(rng)
    files = NOTES | {
        "stays.csv": csv_text(stays),
        "shifts.csv": csv_text(shifts),
        "feedback.csv": csv_text(feedback_rows(rng)),
        "frontdesk.log": log_text(rng),
    }
    return World(files, tools(), file_goals(files) + data_goals(stays, shifts) + business_goals())
