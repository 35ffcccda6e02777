#include "table/read/roles.h"

#include "table/cell/spelling.h"

/* Words are matched in a name that has lost its letter case, spaces and punctuation. ^ and $ tie
 * a word to the start and the end. Earlier words fit better. */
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
    [WF_ROLE_AMOUNT] =
        {"netsales netrevenue ^revenue ^sales$ salesamount linetotal 销售额 销售金额 实付 "
         "实收 营业额 ^amount$ ^total$ totalprice revenue amount sales turnover total 金额 "
         "金額 收入 总价 売上 umsatz betrag montant importe gmv bedrag ^value$ ^credit$ ^crédit$ "
         "deposit "
         "^paidin$ ^moneyin$ ^haben$",
         "tax vat$ discount cost profit margin shipping freight fee refund qty quantity unit "
         "^count items person salesrep 税 折扣 优惠 成本 利润 数量 运费 退款 单价 balance saldo "
         "solde "
         "kontostand 余额 running cumul debit débit withdraw ^paidout ^moneyout"},
    [WF_ROLE_QUANTITY] = {"quantity qty ^units 数量 销量 件数 menge anzahl quantit cantidad",
                          "stock 库存"},
    [WF_ROLE_PRICE] = {"unitprice priceeach 单价 単価 price 售价 价格 preis prix precio",
                       "total 总价"},
    [WF_ROLE_ORDER] =
        {"orderid ordernum orderno invoiceno invoiceid invoicenum transactionid transactionno "
         "订单号 订单编号 订单id 单号 流水号 発注番号 注文番号 ^order$ ^invoice$ receipt "
         "orderref bestellnummer rechnungsn commande pedido",
         "line date item"},
    [WF_ROLE_CATEGORY] =
        {"category productline 品类 类别 分类 kategorie ^product$ productname ^item$ 商品 "
         "产品 produkt region 地区 区域 country 国家 channel 渠道 store 门店 segment city 城市",
         "id$ code$ 编号 编码"},
    [WF_ROLE_IDENTIFIER] =
        {"^id$ id$ no$ nr$ num$ number$ nummer$ code$ sku zip postal phone ^year$ "
         "^month$ ^order$ ^invoice$ ^index$ ^column1$ 号$ 编码 电话 邮编",
         "paid$ ^bid$"},
    [WF_ROLE_NOT_AN_ORDER] = {"customer client kunde user account card phone zip postal sku "
                              "product item batch payout day week month year 客户",
                              ""},
    [WF_ROLE_BALANCE] = {"balance saldo solde kontostand 余额 残高", ""},
    [WF_ROLE_CURRENCY] = {"currency ^ccy$ ^curr$ währung waehrung devise moneda moeda 币 通貨",
                          "rate"},
    [WF_ROLE_TENDER] = {"card funding payment method tender", ""},
    [WF_ROLE_CANCELLED] =
        {"cancelled canceled ^cancel$ cancellation cancelat canceldate ^void isvoid refunded "
         "^refund$ ^return$ returned ^isreturn failed ^fail$ ^failure$ declined denied rejected "
         "reversed chargeback ^expired$ storn annul anulad cancelad rembours reembols erstattet "
         "geannuleerd 取消 退款 退货 交易关闭 已关闭 作废 失败 キャンセル 返品 취소",
         "partial ^no ^un fee$ policy deadline 部分 未 无"},
    [WF_ROLE_STATUS] = {"status statut estado ^stato$ ^état$ ^etat$ orderstate paymentstate ^paid$ "
                        "^ispaid$ ^success$ ^durum ^tila$ татус 状态 狀態 ステータス 상태",
                        "marital civil customer client member loyalty user account employ stock "
                        "tax ship deliver fulfil review product item 发货 物流"},
    [WF_ROLE_DISCOUNT] = {"discount rabat remise descuento desconto sconto korting 折扣 优惠 割引",
                          "price total code id$ after"},
    [WF_ROLE_SETTLED] =
        {"^paid ^complete ^succe ^settled ^captured ^approved ^confirmed ^shipped ^delivered "
         "^dispatched ^fulfilled ^invoiced ^posted ^cleared ^booked ^closed$ ^done$ ^ok$ ^sent$ "
         "^resolved ^processed ^intransit ^partial ^bezahlt ^abgeschlossen ^versendet ^versandt "
         "^geliefert ^payé ^livré ^expédié ^terminé ^pagad ^pago$ ^pagato ^entreg ^enviad "
         "^completad ^betaald ^verzonden 成功 已完成 已支付 已付款 已发货 已签收 完了",
         "未"},
    [WF_ROLE_UNDER_WAY] =
        {"pending ^awaiting ^unpaid ^notpaid ^partiallypaid ^overdue ^authori ^open$ ^draft$ "
         "^processing ^inprocess ^inprogress onhold$ ^offen$ ^ausstehend ^enattente ^pendiente "
         "^pendente ^inattesa 待付款 待支付 未付款 未支付 保留",
         "spending"},
    [WF_ROLE_REFUND] = {"refund ^return$ ^returns$ rembours reembols erstatt 退款 返金",
                        "partial ^no shipping tax fee qty quantity count"},
    [WF_ROLE_OUTGOING] = {"^debit ^débit ^debet ^dr$ ^db$ withdraw ^paidout ^moneyout ^outflow "
                          "^expense$ ^soll$ ^af$ 支出 出金",
                          "card"},
    [WF_ROLE_VERSION] = {"version ^ver$ release section chapter clause ^wbs ^icd 版本",
                         "conversion"},
};

/* The place of the first word that matches, from 1; or 0. */
static int first_match(struct wf_str name, const char *words) {
    for (int place = 1; *words; place++) {
        const size_t length = strcspn(words, " ");
        const bool at_start = words[0] == '^', at_end = words[length - 1] == '$';
        const struct wf_str word = {words + at_start, length - at_start - at_end};
        for (size_t at = 0; at + word.len <= name.len && (at == 0 || !at_start); at++)
            if (memcmp(name.ptr + at, word.ptr, word.len) == 0 &&
                (!at_end || at + word.len == name.len))
                return place;
        words += length + (words[length] == ' ');
    }
    return 0;
}

int wf_role_score(const char *name, enum wf_role role) {
    enum { BEST = 100 };
    char plain[WF_LONGEST_SPELLING];
    size_t length = 0;
    /* A unit in brackets is no part of the name. */
    for (; *name && *name != '(' && !wf_starts_with(name, "（") && length < sizeof plain; name++) {
        if (wf_is_letter(*name))
            plain[length++] = (char)(*name | 32);
        else if (wf_is_digit(*name) || *name & 0x80)
            plain[length++] = *name;
    }
    const struct wf_str text = {plain, length};
    if (first_match(text, vocabulary[role].against))
        return -1;
    const int place = first_match(text, vocabulary[role].fits);
    return place ? BEST - place : 0;
}
