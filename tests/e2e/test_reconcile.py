"""data.reconcile: columns by evidence, books that balance, and questions only where they matter."""

import csv
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from tool_calls import call, failure


def table(text):
    """Rows are separated by ` / `, and @8 is 8 January."""
    return text.replace(" / ", "\n").replace("@", "2024-01-0") + "\n"


def reconcile(wf, text, **args):
    output = call(wf, "data.reconcile", path=wf.write("t.csv", table(text)), **args)
    if books := output["books"]:
        *steps, revenue = (Decimal(str(line["amount"] or 0)) for line in books["lines"])
        assert sum(steps) == revenue == Decimal(str(books["revenue"]))
        with open(wf.dir / books["path"], encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        first, *second = output["columns"]["factors"]
        amounts = (Decimal(r[first] or 0) * Decimal(r[second[0]] if second else 1) for r in rows)
        assert (sum(amounts), len(rows)) == (revenue, books["rows_out"])
    return output


# name: (table, revenue, orders)
SETTLED = {
    "sales that happen to add up": (
        "date,item,amount / @1,a,10 / @2,b,20 / @3,c,30 / @4,d,60",
        120,
        4,
    ),
    "round sales that add up five others": (
        "date,amount / @1,10 / @2,10 / @3,10 / @4,10 / @5,10 / @6,50 / @7,20",
        120,
        7,
    ),
    "an order as large as all the later ones": (
        "date,order,amount / @1,A1,50 / @2,A2,10 / @3,A3,5 / @4,A4,15 / @5,A5,12 / @6,A6,8",
        100,
        6,
    ),
    "a sum beside an empty note": (
        "date,amount,coupon / @1,10, / @2,20,SAVE / @3,30, / @4,15,",
        75,
        4,
    ),
    "order lines that happen to add up": (
        "order,date,amount,x / 1,@1,1,a / 1,@1,2,b / 1,@1,3,c / 2,@2,1,a / 2,@2,1,d / 3,@3,2,b",
        10,
        3,
    ),
    "a quantity that steps by another cell": (
        "date,price,quantity,rating / @1,10,2,2 / @2,20,4,2 / @3,30,1,3",
        130,
        3,
    ),
    "amounts that step by the shipping": (
        "date,amount,shipping / @1,10,10 / @2,20,10 / @3,30,10 / @4,40,10",
        100,
        4,
    ),
    "dearer products in larger numbers": (
        "date,product,quantity,price / @1,a,1,10 / @2,b,2,20 / @3,c,3,30",
        140,
        3,
    ),
    "one price for every customer": (
        "date,customer,amount / @1,a,50 / @1,b,50 / @2,a,50 / @2,b,50",
        200,
        4,
    ),
    "a single order": (
        "order,date,amount / 7,@1,10 / 7,@1,25 / 7,@1,4",
        39,
        1,
    ),
    "a price list that repeats": (
        "date,item,amount / @1,a,10 / @2,b,20 / @3,c,30 / @4,a,10 / @5,b,20 / @6,c,30",
        120,
        6,
    ),
    "names that only sound doubtful": (
        "date,item,amount / @1,Total Care paste,4 / @2,Noise cancelling set,90 / @3,TOP,7",
        101,
        3,
    ),
    "an order on its first row": (
        "Ref,date,State,Total,Unit,Cost / x1,@1,paid,55,a,30 / x1,@1,,,b,20 / x2,@2,paid,35,a,30",
        90,
        2,
    ),
    "a total that is the sum of its lines": (
        "order,date,total,n,each / 1,@1,50,1,30 / 1,@1,50,2,10 / 2,@2,80,1,80",
        130,
        2,
    ),
    "lines of one price": (
        "order,date,item,qty,price,total / 1,@1,a,2,5,10 / 1,@1,b,1,10,10 / 2,@2,a,3,5,15",
        35,
        2,
    ),
    "a key with no name": (
        "Beleg,date,amount / B1,@1 09:00,5 / B1,@1 09:00,7 / B2,@1 10:30,4",
        16,
        2,
    ),
    "a named key that is mostly empty": (
        "date,amount,invoice id / @1,5, / @2,6, / @3,7,in_1 / @4,8, / @5,9,",
        35,
        5,
    ),
    "a named key with a gap": (
        "order,date,amount / 1,@1,5 / 1,@1,6 / ,@2,7 / ,@3,8 / 2,@4,1",
        27,
        4,
    ),
    "a yes or no that is named like a key": (
        "date,amount,receipt / @1,5,yes / @2,6,no / @3,7,yes / @4,9,yes",
        27,
        4,
    ),
    "a customer is no order": ("who,date,amount / c1,@1,5 / c2,@2,6 / c1,@3,7", 18, 3),
    "a running total": (
        "date,sold,total / @1,5.5,5.5 / @2,7,12.5 / @3,4,16.5 / @4,9,25.5",
        25.5,
        4,
    ),
    "a balance, newest first": ("date,x,y / @4,9,125.5 / @3,4,116.5 / @2,7,112.5", 20, 3),
    "money in and out": (
        "date,Aus,Ein,Stand / @1,,50,150 / @2,20,,130 / @3,,7,137 / @4,3,,134",
        57,
        2,
    ),
    "gross, fee and net": ("date,a,b,c / @1,20,-0.9,19.1 / @2,35,-1.3,33.7 / @3,8,-0.5,7.5", 63, 3),
    "an amount that is a quantity": ("date,amount,price,sum / @1,2,3.5,7 / @2,3,4,12", 19, 2),
    "dated subtotals": (
        "date,x,amount / @1,a,5 / @1,b,6 / @1,Subtotal,11 / @2,a,5 / @2,Subtotal,5 / @2,Total,16",
        16,
        3,
    ),
    "a totals row": ("date,item,amount / @1,a,5 / @2,b,6 / Total,,11", 11, 2),
    "a return": ("date,type,amount / @1,sale,50 / @2,sale,60 / @3,refund,-50", 60, 3),
    "an order's date on its first row": ("order,date,amount / 1,@1,5 / 1,,6 / 2,@2,7", 18, 2),
    "a tip, a target and a commission": (
        "date,Tip Amount,Sales Target,Commission Amount,Bill Total / @1,1,50,2,10 / @2,3,50,4,31",
        41,
        2,
    ),
    "a plain name beside a qualified one": (
        "date,Order Subtotal Amount,Order Total Amount / @1,5,6.5 / @2,7,9",
        15.5,
        2,
    ),
    "a qualified name that the data bears out": (
        "date,Item Subtotal,Post,Total Owed / @1,5,1.5,6.5 / @2,7,2,9",
        15.5,
        2,
    ),
    "a word that ends in fee": ("date,cups,Coffee Sales / @1,2,7.5 / @2,1,4", 11.5, 2),
    "a price for each unit": (
        "Data,id_cliente,Quantidade,Custo_Unitario,Valor_Unitario / @1,7,2,1,5 / @2,4,3,2,7",
        31,
        2,
    ),
    "a date in three columns": (
        "Tag;Monat;Jahr;amount / 3;März;24;5,5 / 4;4;24;7 / Total;;;12,5",
        12.5,
        2,
    ),
    "a count of orders": ("day,Total Orders,Total Sales / @1,3,50.5 / @2,4,70", 120.5, 7),
    "marks after the cents": ("date;amount / @1;5,50+ / @2;7,- / @3;2,50", 15, 3),
    "a running total from the first sale on": (
        "date,sales,so far / @1,5.5,5.5 / @2,7,12.5 / @3,4,16.5",
        16.5,
        3,
    ),
    "a brand that sounds like a balance": (
        "date,brand,amount / @1,New Balance,5 / @2,Puma,7 / @3,New Balance,4",
        16,
        3,
    ),
    "cents": ("date,amount_cents / @1,1250 / @2,700", 19.5, 2),
    "a name that begins like a cancellation": (
        "date,town,amount / @1,Stornoway,5 / @2,Oban,7",
        12,
        2,
    ),
    "a transfer among ways to pay": ("date,type,amount / @1,cash,5 / @2,transfer,7", 12, 2),
    "the status of an address": (
        "date,amount,Address Status / @1,5,Confirmed / @2,7,Non-Confirmed",
        12,
        2,
    ),
    "the currency of another column": (
        "date,amount,original amount,original currency / @1,5,6,USD / @2,7,900,JPY",
        12,
        2,
    ),
}


@pytest.mark.parametrize("name", SETTLED)
def test_what_the_data_settles_is_not_asked(wf, name):
    text, revenue, orders = SETTLED[name]
    output = reconcile(wf, text)
    assert output["question"] is None
    assert (output["books"]["revenue"], output["books"]["orders"]) == (revenue, orders)


# name: (table, input, the revenue under each answer)
DOUBTFUL = {
    "identical rows": (
        "date,amount / @1,5.0 / 1 Jan 2024,5 / @2,7",
        "dedupe",
        {"false": 17, "true": 12},
    ),
    "a status": (
        "order,date,x,amount / 1,@1,Storniert,5 / 1,@1,,2 / 2,@2,ok,7",
        "cancelled",
        {"keep": 14, "drop": 7},
    ),
    "a date of cancelling": (
        "date,amount,Cancelled at / @1,5,@3 / @2,7,",
        "cancelled",
        {"keep": 12, "drop": 7},
    ),
    "a part refunded": (
        "date,amount,amount refunded / @1,50,20 / @2,7,0",
        "cancelled",
        {"keep": 57, "drop": 37},
    ),
    "a refund with no sign": (
        "date,type,amount / @1,sale,50 / @2,refund,20",
        "cancelled",
        {"keep": 70, "drop": 50, "subtract": 30},
    ),
    "a missing date": (
        "date,amount / @1,5 / ,80 / @2,7",
        "undated",
        {"keep": 92, "drop": 12, "above": 92},
    ),
    "a missing price": (
        "date,qty,price / @1,1,1 / @2,2, / @3,1,2 / @4,1,9",
        "missing",
        {"zero": 12, "median": 16, "mean": 20, "drop": 12},
    ),
    "a repeated total": (
        "order,date,item,total / 1,@1,a,55 / 2,@2,a,30 / 1,@1,b,55",
        "order_totals",
        {"each": 140, "once": 85},
    ),
    "a repeated total among repeated remarks": (
        "order,date,item,total / 1,@1,a,55 / 1,@1,b,55 / 2,@2,a,30 / ,,gift, / ,,gift,",
        "order_totals",
        {"each": 140, "once": 85},
    ),
    "subtotals in any language": (
        "date,item,amount / @1,a,5 / @1,b,6 / @1,Итого,11 / @2,a,4 / @2,Итого,4",
        "subtotals",
        {"keep": 30, "drop": 15},
    ),
    "a subtotal that is off": (
        "date,item,amount / @1,a,5 / @1,b,6 / @1,Subtotal,12",
        "subtotals",
        {"keep": 23, "drop": 11},
    ),
    "a statement": (
        "date,amount,left / @1,50,150 / @2,-20,130 / @3,7,137",
        "outgoing",
        {"keep": 37, "drop": 57},
    ),
    "a statement with no signs": (
        "date,way,amount,left / @1,S,50,150 / @2,K,20,130 / @3,S,7,137",
        "outgoing",
        {"keep": 77, "drop": 57, "subtract": 37},
    ),
    "currency codes": (
        "date,amount,x / @1,5,usd / @2,7,EUR / @3,1,USD",
        "only_currency",
        {"USD": 6, "EUR": 7},
    ),
    "currency signs": ("date,amount / @1,$5 / @2,7 EUR", "only_currency", {"$": 5, "€": 7}),
    "yen and yuan": ("date,amount / @1,5 JPY / @2,7 CNY", "only_currency", {"JPY": 5, "¥": 7}),
    "a count or an amount": (
        "date,amount,price / @1,2,3.5 / @2,3,4",
        "amount",
        {"amount": 5, "amount * price": 19},
    ),
    "what is due, and the total": (
        "date,Amount Due,Invoice Total / @1,0,5 / @2,7,7",
        "amount",
        {"Amount Due": 7, "Invoice Total": 12},
    ),
    "two names as good as each other": (
        "date,Net Amount,Gross Amount / @1,5,6 / @2,7,9",
        "amount",
        {"Net Amount": 12, "Gross Amount": 15},
    ),
    "an amount of something else": (
        "date,Bonus Amount,qty,price / @1,1.5,2,10 / @2,0.5,1,7",
        "amount",
        {"Bonus Amount": 2, "qty * price": 27},
    ),
    "a unit price beside a count with no known name": (
        "date,Ventes,Prix_Unitaire / @1,100,2.5 / @2,40,3",
        "amount",
        {"Prix_Unitaire": 5.5, "Ventes": 140, "Ventes * Prix_Unitaire": 370},
    ),
    "a total after fees": (
        "date,product sales,selling fees,total / @1,20,-3,17 / @2,10,-2,8",
        "amount",
        {"total": 25, "product sales": 30},
    ),
    "a payout among charges": (
        "date,type,amount / @1,charge,50 / @2,payment,61 / @3,payment_refund,-11 / @4,payout,-95",
        "not_sales",
        {"none": 5, "payout": 100},
    ),
    "an invoice and its payment": (
        "date,Transaction Type,amount / @1,Invoice,50 / @2,Payment,50 / @3,Invoice,7",
        "not_sales",
        {"none": 107, "Payment": 57},
    ),
    "a row that leaves the balance alone": (
        "date,x,amount,left / @1,a,5,105 / @2,note,8,105 / @3,a,8,113 / @4,a,3,116",
        "not_sales",
        {"none": 24, "note": 16},
    ),
    "more going out than any sale brought": (
        "date,amount / @1,50 / @2,61 / @3,43 / @4,58 / @5,49 / @6,55 / @7,-70",
        "outgoing",
        {"keep": 246, "drop": 316},
    ),
    "a mark on credits alone": (
        "date,amount,x / @1,50,CR / @2,20,",
        "outgoing",
        {"keep": 70, "drop": 50, "subtract": 30},
    ),
    "debit and credit as letters": (
        "date,x,amount / @1,C,50 / @2,D,20",
        "outgoing",
        {"keep": 70, "drop": 50, "subtract": 30},
    ),
    "CR and DR": ("date,amount / @1,50.00 CR / @2,2.00 DR", "outgoing", {"keep": 48, "drop": 50}),
    "CR alone": (
        "date,amount / @1,50.00Cr / @2,20.00",
        "outgoing",
        {"keep": 70, "drop": 50, "subtract": 30},
    ),
    "a sign in its own column": (
        "date,x,amount / @1,+,50 / @2,-,20",
        "outgoing",
        {"keep": 70, "drop": 50, "subtract": 30},
    ),
    "a quantity below zero": (
        "date,qty,total / @1,2,50 / @2,-1,20",
        "outgoing",
        {"keep": 70, "drop": 50, "subtract": 30},
    ),
    "an opening balance with no known label": (
        "date,x,Aus,Ein,Stand / @1,b/f,,100,100 / @2,a,20,,80 / @3,b,,7,87 / @4,c,,3,90",
        "subtotals",
        {"keep": 110, "drop": 10},
    ),
    "an opening balance with no balance beside it": (
        "date,x,amount / @1,Opening balance,100 / @2,a,20",
        "subtotals",
        {"keep": 120, "drop": 20},
    ),
    "totals above their rows": (
        "date,item,amount / @1,All,11 / @1,a,5 / @1,b,6 / @2,All,7 / @2,a,4 / @2,b,3",
        "subtotals",
        {"keep": 36, "drop": 18},
    ),
    "a row for each order among its lines": (
        "order,date,x,amount / 1,@1,a,5 / 1,@1,b,5 / 1,@1,cash,10 / 2,@2,c,7 / 2,@2,card,7",
        "subtotals",
        {"keep": 34, "drop": 17},
    ),
    "a missing total beside its factors": (
        "date,qty,price,total / @1,2,3,6 / @2,2,5,10 / @3,3,4,",
        "missing",
        {"zero": 16, "product": 28, "median": 24, "mean": 24, "drop": 16},
    ),
    "a reason for failing": (
        "date,amount,failure_code / @1,5, / @2,7,do_not_honor / @3,4,",
        "cancelled",
        {"keep": 16, "drop": 9},
    ),
    "subtotals that each have a label of their own": (
        "date,x,amount / @1,a,10 / @2,b,25 / @2,Week 1,35 / @8,c,40 / @9,d,5 / @9,Week 2,45",
        "subtotals",
        {"keep": 160, "drop": 80},
    ),
    "subtotals under codes like an order's": (
        "date,order,amount / @1,a1,1 / @1,a2,2 / @2,a3,4 / @2,W1,7 / @8,a4,3 / @8,a5,1 / @9,a6,5"
        " / @9,W2,9",
        "subtotals",
        {"keep": 32, "drop": 16},
    ),
    "a price for the whole line": (
        "date,quantity,item-price / @1,1,5 / @2,2,10 / @3,3,15",
        "amount",
        {"item-price": 30, "quantity * item-price": 70},
    ),
    "a price by weight": (
        "date,Weight,Price per kg / @1,0.5,10 / @2,1.5,4",
        "amount",
        {"Price per kg": 14, "Weight * Price per kg": 11},
    ),
    "an API's cents": (
        "date,amount,currency / @1,250,usd / @2,700,usd",
        "amount",
        {"amount": 950, "amount / 100": 9.5},
    ),
    "rates with no currencies": (
        "date,amount,FX Rate / @1,5,1 / @2,700,0.01",
        "amount",
        {"amount": 705, "amount * FX Rate": 12},
    ),
    "what a fee leaves of a price": (
        "date,Sale Price,Fees,Net Total / @1,20,2.5,17.5 / @2,10,2.5,7.5",
        "amount",
        {"Net Total": 25, "Sale Price": 30},
    ),
    "cash that was handed over": (
        "date,Bill,Amount Tendered,Change / @1,7.5,10,2.5 / @2,14,20,6",
        "amount",
        {"Amount Tendered": 30, "Bill": 21.5},
    ),
    "currencies by number": (
        "date,amount,currency_id / @1,5,1 / @2,7,2",
        "only_currency",
        {"1": 5, "2": 7},
    ),
    "kinds of document": (
        "date,Doc Type,amount / @1,INV,50 / @2,INV,61 / @3,CRN,7",
        "not_sales",
        {"none": 118, "INV": 7, "CRN": 111},
    ),
    "totals with nothing in common": (
        " / ".join(
            ["date,x,amount"]
            + [f"@1,p{i},{i}" for i in (1, 2, 4, 8, 16)]
            + ["@1,Week 1,31"]
            + [f"@8,q{i},{i}" for i in (3, 5, 7, 9, 11)]
            + ["@8,Week 2,35"]
        ),
        "subtotals",
        {"keep": 132, "drop": 66},
    ),
    "a date that stands for none": (
        "date,amount / @1,5 / 1970-01-01,80 / @2,7",
        "undated",
        {"keep": 92, "drop": 12, "above": 92},
    ),
    "a sale that was paid out": (
        "date,x,amount / @1,paid_out,50 / @2,charged_back,7",
        "cancelled",
        {"keep": 57, "drop": 50},
    ),
    "a key of letters": (
        "x,date,amount / ab,@1,1 / ab,@1,2 / cd,@1,3 / cd,@1,4 / ef,@2,5 / ef,@2,6",
        "order",
        {"x": 21, "none": 21},
    ),
    "signs in a column": ("date,x,amount / @1,kr,5 / @2,zł,7", "only_currency", {"kr": 5, "zł": 7}),
    "a total in place of an order": (
        "order,date,amount / 1,@1,5 / 2,@1,6 / Batch 1,@1,11 / 3,@2,7",
        "subtotals",
        {"keep": 29, "drop": 18},
    ),
    "what may be a key": (
        "ref,date,amount / A1,@1,5 / A1,@1,6 / A2,@2,7",
        "order",
        {"ref": 18, "none": 18},
    ),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_question_shows_the_figure_under_each_answer(wf, name):
    text, asked, revenues = DOUBTFUL[name]
    output = reconcile(wf, text)
    question = output["question"]
    assert (output["books"], question["input"], question["answers"]) == (None, asked, [*revenues])
    for option, (value, revenue) in zip(
        question["text"].split("\n  ")[1:], revenues.items(), strict=True
    ):
        assert option.startswith(f"{value}: ") and f"{revenue:.2f} from" in option
        answered = reconcile(wf, text, answers=[{"input": asked, "value": value}])
        if not answered["books"]:  # a payout that is called a sale is still money going out
            answered = reconcile(wf, text, outgoing="keep", **{asked: value})
        assert answered["books"]["revenue"] == revenue


@pytest.mark.parametrize(("twice", "asked"), [(150, False), (160, True)])
def test_half_a_percent_is_the_line(wf, twice, asked):
    rows = [f"{i},@1,100" for i in range(299)] + [f"299,@2,{twice}"] * 2
    output = reconcile(wf, " / ".join(["order,date,amount", *rows]))
    assert (output["question"] is not None) == asked
    if not asked:
        assert output["books"]["revenue"] == 30200 and "30,050.00" in output["notes"][0]


def test_an_amount_that_may_be_any_size_is_always_asked_about(wf):
    rows = [f"{i},@1,100" for i in range(900)] + ["1,@1,1.2k"]
    assert reconcile(wf, " / ".join(["order,date,amount", *rows]))["question"]["input"] == "missing"


@pytest.mark.parametrize("names", ["withdrawal,balance", "quantity,sku", "tax amount,discount"])
def test_a_file_with_no_money_coming_in_has_no_revenue(wf, names):
    path = wf.write("t.csv", table(f"date,{names} / @1,5,95 / @2,7,88"))
    assert "amount=COLUMN" in failure(wf, "data.reconcile", path=path)


def test_other_answers_settle_only_the_kinds_of_row_that_they_are_about(wf):
    text = "date,type,amount / @1,charge,50 / @2,charge,61 / @4,payout,-95"
    assert reconcile(wf, text, outgoing="drop")["books"]["revenue"] == 111
    unsigned = reconcile(wf, text.replace("-95", "95"), outgoing="drop", cancelled="keep")
    assert unsigned["question"]["answers"] == ["none", "payout"]


@pytest.mark.parametrize("date", [None, "y + m + d"])
def test_a_split_date_is_joined_and_outranks_an_unrelated_one(wf, date):
    names = "y,m,d" if date else "year,month,day"
    text = f"since,{names},amount / 2019-05-01,2024,02,29,5 / 2019-06-01,2024,Mar,01,7"
    cleaned = wf.read(reconcile(wf, text, **({"date": date} if date else {}))["books"]["path"])
    assert [line[-10:] for line in cleaned.splitlines()[1:]] == ["2024-02-29", "2024-03-01"]


def test_a_total_that_is_repeated_with_no_order_number(wf):
    rows = "@1,Ann,a,30 / @1,Ann,b,30 / @1,Bo,a,9 / @2,Ann,a,12 / @2,Ann,c,12"
    text = f"date,customer,item,total / {rows}"
    assert reconcile(wf, text)["question"]["answers"] == ["none", "customer + date"]
    assert reconcile(wf, text, order="customer + date")["question"]["input"] == "order_totals"
    books = reconcile(wf, text, order="customer + date", order_totals="once")["books"]
    assert (books["revenue"], books["orders"]) == (51, 3)


def test_days_of_the_week_make_no_date(wf):
    path = wf.write("t.csv", table("year,month,day,amount / 2024,1,1,5 / 2024,1,7,6 / 2024,2,3,9"))
    assert "no column holds dates" in failure(wf, "data.reconcile", path=path)


def test_receipts_that_are_numbered_anew_each_day_and_in_each_store(wf):
    rows = [f"1,{store},@{day},{2**i}" for i, (store, day) in enumerate("A1 A1 B1 A2 B2".split())]
    text = " / ".join(["receipt,store,date,amount", *rows])
    orders = {"receipt + store": 2, "receipt + date": 2, "receipt + store + date": 4}
    assert set(orders) < set(reconcile(wf, text)["question"]["answers"])
    for order, count in orders.items():
        books = reconcile(wf, text, order=order)["books"]
        numbers = {line.split(",")[0] for line in wf.read(books["path"]).splitlines()[1:]}
        assert books["orders"] == len(numbers) == count


def test_the_stages_of_a_payment_count_once(wf):
    stages = enumerate(["Received", "Authorised", "SentForSettle", "Settled"])
    rows = [f"P{n},@1 09:{n}{i},{stage},{n}.5" for i, stage in stages for n in (1, 2, 3)]
    text = " / ".join(["Reference,date,Record,amount", *rows])
    assert reconcile(wf, text)["question"]["input"] == "order"
    question = reconcile(wf, text, order="none")["question"]
    assert "Authorised,Received,SentForSettle: revenue 7.50 from 3" in question["text"]


def test_months_in_other_languages(wf):
    days = ["1er février 2024", "3. Mrz 2024", "5 de enero de 2024", "7-dic-23", "9 juil. 2024"]
    text = " / ".join(["date;amount", *(f"{day};{i + 1}" for i, day in enumerate(days))])
    cleaned = wf.read(reconcile(wf, text)["books"]["path"])
    want = ["2024-02-01", "2024-03-03", "2024-01-05", "2023-12-07", "2024-07-09"]
    assert [line[:10] for line in cleaned.splitlines()[1:]] == want


@pytest.mark.parametrize("seed", range(3))
def test_random_exports_reconcile_to_the_orders_that_held(wf, seed):
    chance, rows, want = random.Random(seed), [], []
    for order in range(2500):
        day, total = (
            date(2024, 1, 1) + timedelta(order // 20),
            Decimal(chance.randrange(1, 9999)) / 100,
        )
        status = "cancelled" if chance.random() < 0.1 else "paid"
        lines = [f"N{order},{day},{status},p{i},{total}" for i in range(chance.randint(1, 3))]
        rows += lines + lines[:1] * (chance.random() < 0.05)
        want += [total] * (status == "paid")
    chance.shuffle(rows)
    text = " / ".join(["order id,date,status,item,total", *rows])
    books = reconcile(wf, text, cancelled="drop", dedupe=True, order_totals="once")["books"]
    assert (Decimal(str(books["revenue"])), books["orders"]) == (sum(want), len(want))


def with_statuses(name, values):
    rows = (f"@{i + 1},{2**i}.5,{value}" for i, value in enumerate(values.split()))
    return " / ".join([f"date,amount,{name}", *rows])


@pytest.mark.parametrize(
    "name, values, answer",
    [
        ("Status", "1 1 9 1", "9"),
        ("Статус", "Оплачен Оплачен Отменён Оплачен", "Отменён"),
        ("Stage", "paid paid draft paid", "draft"),
        ("Paid", "true true false true", "false"),
        ("Status", "Shipped Delivered Pending Paid", "Pending"),
        ("Stage", "paid paid partially_paid paid", "partially_paid"),
        ("Status", "wc-completed wc-completed wc-on-hold wc-completed", "wc-on-hold"),
    ],
)
def test_a_status_under_way_or_of_no_known_meaning_is_a_question(wf, name, values, answer):
    text = with_statuses(name, values)
    question = reconcile(wf, text)["question"]
    assert f"{answer}: revenue 12.50 from 3 orders" in question["text"]
    assert reconcile(wf, text, not_sales=answer)["books"]["revenue"] == 12.5
    assert reconcile(wf, text, not_sales="none")["books"]["revenue"] == 17
    assert reconcile(wf, text, cancelled="keep")["books"]["revenue"] == 17


@pytest.mark.parametrize(
    "name, values",
    [
        ("Status", "Shipped Delivered Completed Paid"),
        ("Shipping status", "Shipped Delivered Pending Shipped"),
        ("Status", "4 4 4 4"),
        ("Marital status", "M S M S"),
    ],
)
def test_a_status_that_leaves_no_doubt(wf, name, values):
    assert reconcile(wf, with_statuses(name, values))["books"]["revenue"] == 17


def test_every_status_column_is_asked_about(wf):
    text = "date,amount,status,payment status / @1,1,done,paid / @2,2,open,paid / @3,4,done,pending"
    assert reconcile(wf, text)["question"]["answers"] == ["none", "open", "pending", "open,pending"]
    assert reconcile(wf, text, not_sales="open,pending")["books"]["revenue"] == 1


def test_a_pending_sale_among_many_statuses(wf):
    text = with_statuses("Status", " ".join("abcdefghijklm") + " pending")
    text = text.replace("@", "2024-01-")
    assert reconcile(wf, text)["question"]["answers"] == ["none", "pending"]


def test_a_small_pending_sale_is_a_note(wf):
    rows = (f"@1,{100 + i},paid" for i in range(300))
    output = reconcile(wf, " / ".join(["date,amount,status", *rows, "@2,7,pending"]))
    assert output["books"]["orders"] == 301
    assert "not_sales=pending gives revenue 74,850.00" in output["notes"][0]


@pytest.mark.parametrize(
    "names, answers",
    [
        ("created,paid,shipped", ["created", "paid", "shipped"]),
        ("Order Date,Payment Date,Ship Date", ["Order Date", "Payment Date"]),
        ("Order Date,Ship Date,Due Date", None),
        ("created_at,updated_at,customer_since", None),
    ],
)
def test_dates_that_move_a_week_are_a_question(wf, names, answers):
    text = f"{names},amount / @1,@2,@3,5 / @6,@8,@9,7 / @8,@8,@9,20"
    question = reconcile(wf, text)["question"]
    assert (question and question["answers"]) == answers
    if answers:
        assert (
            f"{answers[1]}: revenue 32.00 from 3 orders, with 5.00 in 2024-W01" in question["text"]
        )
        assert reconcile(wf, text, date=answers[1])["question"] is None


def test_dates_in_the_same_weeks_are_no_question(wf):
    assert reconcile(wf, "created,paid,amount / @1,@2,5 / @8,@9,7")["books"]["revenue"] == 12


@pytest.mark.parametrize("day", ["", "@1"])
def test_an_order_named_on_its_first_row_alone(wf, day):
    text = f"Order,date,item,amount / A1,@1,a,5 / ,{day},b,7 / ,{day},c,20 / A2,@2,a,6 / A3,@3,d,9"
    assert reconcile(wf, text)["question"]["answers"] == ["Order", "none"]
    books = reconcile(wf, text, order="Order")["books"]
    assert (books["revenue"], books["orders"], books["undated"]) == (47, 3, 0)
    assert wf.read(books["path"]).count("A1") == 3


def test_a_total_beside_the_number_leaves_no_amount_missing(wf):
    text = "Bestellnr,Datum,x,Betrag / 1,@1,a,9 / ,,b, / ,,c, / 2,@2,a,4"
    books = reconcile(wf, text, order="Bestellnr")["books"]
    assert (books["revenue"], books["orders"]) == (13, 2)


def test_an_opening_balance_is_no_sale(wf):
    rows = " / @2,a,5,105 / @3,b,7,112 / @4,c,20,132"
    head = "date,text,amount,balance / @1,Opening balance,"
    assert reconcile(wf, head + "100,100" + rows)["question"]["input"] == "subtotals"
    books = reconcile(wf, head + ",100" + rows)["books"]
    assert (books["revenue"], books["orders"]) == (32, 3)


def test_a_quantity_with_no_known_name_is_offered(wf):
    text = "date,Kat,Adet,price / @1,7,1,2.5 / @2,4,3,1.5 / @3,9,1,4.5"
    assert "Adet * price: revenue 11.50" in reconcile(wf, text)["question"]["text"]


def test_currencies_that_are_spelled_out(wf):
    text = "date,amount,unit / @1,5,Euro / @2,7,Dollar / @3,20,Euro"
    assert reconcile(wf, text)["question"]["answers"] == ["Euro", "Dollar"]


@pytest.mark.parametrize(
    "written, answer, revenue",
    [
        ("0.25", "fraction", 27.5),
        ("25%", "percent", 27.5),
        ("4", "amount", 31),
        ("4", "included", 35),
    ],
)
def test_a_discount_beside_the_price(wf, written, answer, revenue):
    text = f"date,qty,price,Rabatt / @1,3,10,{written} / @2,1,5,0"
    question = reconcile(wf, text)["question"]
    assert question["input"] == "discounts" and answer in question["answers"]
    assert reconcile(wf, text, discounts=answer)["books"]["revenue"] == revenue
