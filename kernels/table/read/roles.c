#include "table/read/roles.h"

#include "table/cell/spelling.h"

/* Words are matched in a name that has lost its letter case, spaces and punctuation. ^ and $ tie
 * a word to the start and the end of the name, < and > to those of one of its words. Earlier words
 * fit better. */
static const struct {
    const char *fits, *against;
} vocabulary[WF_ROLE_COUNT] = {
    [WF_ROLE_DATE] =
        {"orderdate invoicedate saledate salesdate transactiondate purchasedate 订单日期 "
         "下单时间 下单日期 销售日期 交易时间 交易日期 ^date$ ^日期$ ^day$ createdat paidat "
         "^date date$ 日期 日付 datum fecha timestamp datetime ^created$ ^时间$",
         "ship deliver duedate birth update candidate expir required 发货 出生 更新 到期"},
    [WF_ROLE_SALE_DATE] =
        {"order invoice sale sold transaction purchase ^date$ ^day$ ^datum$ ^fecha$ ^日期$ ^日付$ "
         "bestell rechnung commande factur pedido 订单 下单 销售 交易 注文",
         "^due due$ duedate birth update modif expir required cancel refund return since signup "
         "regist joined first last customer export month week year quarter period fällig 出生 更新 "
         "到期 取消 退款"},
    [WF_ROLE_PAYMENT_DATE] = {"paid payment settle captur zahl paiement pago 支付 付款", ""},
    [WF_ROLE_YEAR] = {"^year$ <year> ^yr$ ^yyyy$ jahr$ ^année$ ^annee$ ^año$ ^ano$ ^anno$ ^jaar$ "
                      "^år$ ^rok$ ^год$ ^年$ ^年份$ ^년$",
                      "birth expir card model fiscal <of>"},
    [WF_ROLE_MONTH] =
        {"^month$ <month> ^mon$ ^mm$ monat$ ^mois$ ^mes$ ^mês$ ^mese$ ^maand$ ^månad$ "
         "^miesiąc$ ^месяц$ ^月$ ^月份$ ^월$",
         "birth expir card fiscal day week year"},
    [WF_ROLE_DAY] = {"^day$ dayofmonth <day> ^dd$ <tag> ^jour$ ^día$ ^dia$ ^giorno$ ^dag$ ^dzień$ "
                     "^день$ ^日$ ^일$ ^date$",
                     "birth week year"},
    [WF_ROLE_AMOUNT] =
        {"netsales netrevenue ^revenue ^sales$ salesamount linetotal 销售额 销售金额 实付 "
         "实收 营业额 ^amount$ ^total$ totalprice revenue amount sales turnover total 金额 "
         "金額 收入 总价 売上 umsatz betrag montant importe gmv bedrag ^value$ ^credit$ ^crédit$ "
         "deposit "
         "^paidin$ ^moneyin$ ^haben$",
         "tax vat$ discount cost profit margin shipping freight <fee totalfee refund qty quantity "
         "<unit "
         "totalunit <tip> <tips> gratuit commission target budget forecast "
         "^count items person salesrep 税 折扣 优惠 成本 利润 数量 运费 退款 单价 balance saldo "
         "solde "
         "kontostand 余额 running cumul debit débit withdraw ^paidout ^moneyout"},
    [WF_ROLE_TAKINGS] = {"sales gross revenue", ""},
    [WF_ROLE_ADJUSTED] = {"total cost <incl <excl <inc> <ex> <with <after <before <net> <gross>",
                          ""},
    [WF_ROLE_FEE] = {"<fee gebühr <frais> comisi 手续费 手数料", ""},
    [WF_ROLE_CHANGE] = {"^change rückgeld wechselgeld ^troco ^vuelto 找零 釣", ""},
    [WF_ROLE_QUANTITY] = {"quantity qty ^units 数量 销量 件数 menge anzahl quantit cantidad "
                          "quantidade ^qté$ ^qte$ ^qtd unidades aantal",
                          "stock 库存"},
    [WF_ROLE_PRICE] = {"unitprice priceeach 单价 単価 price 售价 价格 preis prix precio prezzo "
                       "preço <preco prijs <cena> valorunit unitcost unitari unitári perunit$",
                       "total 总价"},
    [WF_ROLE_RATE] = {"<per> <pro> <par> <por> <unit <kg> <lb> <hour", ""},
    [WF_ROLE_ORDER] =
        {"orderid ordernum orderno invoiceno invoiceid invoicenum transactionid transactionno "
         "订单号 订单编号 订单id 单号 流水号 発注番号 注文番号 ^order$ ^invoice$ receipt "
         "orderref bestelln rechnungsn commande pedido",
         "line date item"},
    [WF_ROLE_ORDER_COUNT] =
        {"^orders$ ^transactions$ ^receipts$ ordercount orderscount transactioncount txncount "
         "totalorders totaltransactions oforders oftransactions numorders numtransactions "
         "^ordersplaced bestellungen commandes$ pedidos$ ^ordini$ 订单数 订单量 注文数",
         "customer previous prior lifetime cancel return refund <per> <avg> average"},
    [WF_ROLE_TILL] = {"store branch <shop> outlet <till> register terminal location filiale kasse "
                      "magasin caisse tienda sucursal <loja> 门店 店舗",
                      "ship"},
    [WF_ROLE_ITEM] = {"product <item> sku artikel article produ 商品 产品", "order <line>"},
    [WF_ROLE_CATEGORY] =
        {"category productline 品类 类别 分类 kategorie ^product$ productname ^item$ 商品 "
         "产品 produkt region 地区 区域 country 国家 channel 渠道 store 门店 segment city 城市",
         "id$ code$ 编号 编码"},
    [WF_ROLE_IDENTIFIER] =
        {"^id> id$ no$ nr$ num$ number$ nummer$ code$ sku zip postal phone ^year$ "
         "^month$ ^order$ ^invoice$ ^index$ ^column1$ 号$ 编码 电话 邮编",
         "paid$ ^bid$"},
    [WF_ROLE_NOT_AN_ORDER] = {"customer client kunde user account card phone zip postal sku "
                              "salesperson salesrep seller cashier employee product item batch "
                              "payout day week month year 客户",
                              ""},
    [WF_ROLE_BALANCE] = {"balance saldo solde kontostand 余额 残高", ""},
    [WF_ROLE_CURRENCY] = {"currency ^ccy ^curr$ währung waehrung devise moneda moeda 币 通貨",
                          "rate"},
    [WF_ROLE_EXCHANGE_RATE] = {"exchangerate fxrate ^fx$ currencyrate wechselkurs 汇率", ""},
    [WF_ROLE_TENDER] = {"card funding payment method tender", ""},
    [WF_ROLE_CANCELLED] =
        {"cancelled canceled ^cancel$ cancellation cancelat canceldate ^void isvoid refunded "
         "<refund> ^return$ returned ^isreturn failed ^fail$ ^failure$ declined denied rejected "
         "^lost$ closedlost reversed reverted chargedback chargeback ^expired$ creditmemo "
         "creditnote stornier "
         "storno> stornov stornat estorn "
         "annul anulad cancelad rembours reembols erstattet "
         "anulow zrušen ^iptal peruut makulera dibatal geannuleerd 取消 退款 退货 交易关闭 已关闭 "
         "作废 失败 キャンセル 返品 취소",
         "partial ^no ^un fee$ policy deadline 部分 未 无"},
    [WF_ROLE_STATUS] = {"status statut estado ^stato$ ^état$ ^etat$ orderstate paymentstate "
                        "responsecode resultcode doctype documenttype vouchertype dealstage "
                        "salesstage stagename ^paid$ "
                        "^ispaid$ ^success$ durum ^tila$ ^stav$ ^stan$ állapot situação situacao "
                        "татус 状态 狀態 ステータス 상태",
                        "marital civil customer client member loyalty user account employ stock "
                        "address tax ship deliver fulfil review product item 发货 物流"},
    [WF_ROLE_KIND] =
        {"<type> transactiontype <kind> <typ> <tipo> ^art$ umsatzart buchungsart belegart "
         "^transaction$ ^event$ ^action$ reportingcategory 类型 種別",
         "customer client product item card pay pago pagamento ship deliver account tax "
         "discount store user member"},
    [WF_ROLE_DISCOUNT] = {"discount rabat remise descuento desconto sconto korting 折扣 优惠 割引",
                          "price total code id$ after"},
    [WF_ROLE_UNDOING] = {"<cancel <fail <error <decline <reject <void <deleted> ^test$ ^istest$ "
                         "^testmode$ ^testorder$",
                         "<fee policy deadline ^no ^un"},
    [WF_ROLE_SETTLED] =
        {"^paid ^complete ^succe ^settled ^captured ^approved ^confirmed ^shipped ^delivered "
         "^dispatched ^fulfilled ^invoiced ^posted ^cleared ^booked ^closed$ ^done$ ^ok$ ^sent$ "
         "^won$ closedwon ^resolved ^processed ^intransit ^partial ^bezahlt ^abgeschlossen "
         "^versendet ^versandt "
         "^geliefert ^payé ^livré ^expédié ^terminé ^pagad ^pago$ ^pagato ^entreg ^enviad "
         "^completad ^betaald ^verzonden 成功 已完成 已支付 已付款 已发货 已签收 完了",
         "未"},
    [WF_ROLE_UNDER_WAY] =
        {"pending ^awaiting ^unpaid ^notpaid ^partiallypaid ^overdue ^authori ^open$ ^draft$ "
         "^processing ^inprocess ^inprogress onhold$ ^offen$ ^ausstehend ^enattente ^pendiente "
         "^pendente ^inattesa 待付款 待支付 未付款 未支付 保留",
         "spending"},
    [WF_ROLE_REFUND] =
        {"refund ^return$ ^returns$ creditmemo creditnote rembours reembols erstatt 退款 返金",
         "partial ^no shipping tax fee qty quantity count"},
    [WF_ROLE_OUTGOING] =
        {"^debit ^débit ^debet ^dr$ ^db$ withdraw ^paidout ^moneyout ^outflow "
         "^expense$ ^expenses$ ^soll$ ^ausgabe ^af$ ^dépense ^gasto ^egreso ^despesa "
         "^saída ^uscita 支出 出金",
         "card"},
    [WF_ROLE_SALE_KIND] =
        {"^sale$ ^sales$ ^salesreceipt$ ^invoice$ ^order$ ^charge$ ^income$ ^revenue$ "
         "^verkauf$ ^rechnung$ ^einnahme ^vente$ ^facture$ ^recette ^venta$ ^factura$ "
         "^ingreso ^venda$ ^receita ^vendita$ ^销售$ ^收入$ ^売上$",
         ""},
    [WF_ROLE_OTHER_KIND] =
        {"payout <withdraw <transfer> <fee> <fees> <reserve> <hold> conversion topup "
         "bankdeposit carddeposit ^expense ^estimate$ ^quote$ ^proforma ^credit$ auszahlung 提现",
         ""},
    [WF_ROLE_CHARGE] = {"^charge$", ""},
    [WF_ROLE_CASH] = {"^cash$ ^card$ ^creditcard$ ^efectivo$", ""},
    [WF_ROLE_VERSION] = {"version ^ver$ release section chapter clause ^wbs ^icd 版本",
                         "conversion"},
};

static const char plain_amount_words[] =
    "amount amt total grand sum value price sales sale revenue turnover gmv credit deposit net "
    "gross "
    "order line item product invoice transaction txn payment purchase bill actual daily weekly "
    "monthly paidin moneyin in of usd eur gbp inr gesamt rechnungs brutto netto betrag umsatz "
    "montant ttc importe bedrag 订单 销售 交易 商品 营业 实付 实收 总 金额 金額 额 价 收入 売上";

struct bare_name {
    char text[WF_LONGEST_SPELLING];
    bool breaks[WF_LONGEST_SPELLING + 1]; /* a word starts or ends before this byte */
    size_t length;
};

/* A unit in brackets is no part of the name. */
static struct bare_name bare(const char *name) {
    struct bare_name out = {.breaks[0] = true};
    for (char before = '\0';
         *name && *name != '(' && !wf_starts_with(name, "（") && out.length < sizeof out.text;
         before = *name++) {
        const bool kept = wf_is_letter(*name) || wf_is_digit(*name) || *name & 0x80;
        out.breaks[out.length] |=
            !kept || (before >= 'a' && before <= 'z' && *name >= 'A' && *name <= 'Z');
        if (kept)
            out.text[out.length++] = (char)(wf_is_letter(*name) ? *name | 32 : *name);
    }
    out.breaks[out.length] = true;
    return out;
}

static bool stands_at(const struct bare_name *name, size_t at, const char *word, size_t length) {
    return at + length <= name->length && memcmp(name->text + at, word, length) == 0;
}

/* The place of the first word that matches, from 1; or 0. */
static int first_match(const struct bare_name *name, const char *words) {
    for (int place = 1; *words; place++) {
        const size_t written = strcspn(words, " ");
        const char first = words[0], last = words[written - 1];
        const bool opens = first == '^' || first == '<', closes = last == '$' || last == '>';
        const size_t length = written - opens - closes;
        for (size_t at = 0; at + length <= name->length && (at == 0 || first != '^'); at++)
            if (stands_at(name, at, words + opens, length) && (!opens || name->breaks[at]) &&
                (last == '$' ? at + length == name->length : !closes || name->breaks[at + length]))
                return place;
        words += written + (words[written] == ' ');
    }
    return 0;
}

int wf_role_score(const char *name, enum wf_role role) {
    enum { BEST = 100 };
    const struct bare_name text = bare(name);
    if (first_match(&text, vocabulary[role].against))
        return -1;
    const int place = first_match(&text, vocabulary[role].fits);
    return place ? BEST - place : 0;
}

bool wf_is_plain_amount(const char *name) {
    const struct bare_name text = bare(name);
    bool reached[WF_LONGEST_SPELLING + 1] = {true};
    for (size_t at = 0; at < text.length; at++) {
        for (const char *word = plain_amount_words; reached[at] && *word;) {
            const size_t length = strcspn(word, " ");
            if (stands_at(&text, at, word, length))
                reached[at + length] = true;
            word += length + (word[length] == ' ');
        }
    }
    return reached[text.length];
}
