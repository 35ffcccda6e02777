# The retail policy of tau-bench (Sierra Research; MIT), as far as it is mechanical. For `wfrun audit`.
define:
  # Looser than said(): a part of a word counts. What `think` and `calculate` give is the model's own.
  told: ${{ text => any(messages(), m => lower(text) in lower(m)) }}
  sources: [find_user_id_by_email, find_user_id_by_name_zip, get_user_details, get_order_details,
            get_product_details, list_all_product_types, cancel_pending_order, modify_pending_order_items,
            modify_pending_order_address, modify_pending_order_payment, return_delivered_order_items,
            exchange_delivered_order_items, modify_user_address, transfer_to_human_agents]
  known: ${{ value => shown(value, sources) || told(value) }}

  customer: ${{ first(calls('find_user_id_by_email', 'find_user_id_by_name_zip')).output }}
  # A write gives the order back as it now is, so the results of all tools count.
  latest: ${{ (field, id) => find_last(pluck(calls(), 'output'), o => type(o) == 'object' && (o[field] ?? null) == id) }}
  order: ${{ a => latest('order_id', a.order_id) }}
  variants: ${{ (o, item) => latest('product_id', find(o.items, i => i.item_id == item).product_id).variants }}

rules:
  - name: identity_from_user
    tool: [find_user_id_by_email, find_user_id_by_name_zip]
    require: ${{ all(values(args), told) }}
    message: Ask the user for their email address, or their name and zip code.
  - name: authenticated
    tool: [get_user_details, get_order_details, modify_user_address, cancel_pending_order,
           modify_pending_order_items, modify_pending_order_address, modify_pending_order_payment,
           return_delivered_order_items, exchange_delivered_order_items]
    require: ${{ customer != null }}
    message: Find the user's id first.
  - name: same_user
    tool: [get_user_details, modify_user_address]
    require: ${{ args.user_id == customer }}
    message: Help only the user who was found first.
  - name: order_read
    tool: &on_order [cancel_pending_order, modify_pending_order_items, modify_pending_order_address,
                     modify_pending_order_payment, return_delivered_order_items, exchange_delivered_order_items]
    require: ${{ order(args) != null }}
    message: Look the order up first.
  - name: order_owned
    tool: *on_order
    require: ${{ order(args).user_id == customer }}
    message: This is another user's order.
  - name: once_per_order
    tool: &on_items [modify_pending_order_items, return_delivered_order_items, exchange_delivered_order_items]
    require: >-
      ${{ !any(calls('modify_pending_order_items', 'return_delivered_order_items', 'exchange_delivered_order_items'),
               c => c.args.order_id == args.order_id) }}
    message: The items of an order can be changed, returned or exchanged only once.
  - name: order_status
    tool: *on_order
    require: ${{ order(args).status == if(tool in ['return_delivered_order_items', 'exchange_delivered_order_items'], 'delivered', 'pending') }}
    message: Only a pending order can be changed, and only a delivered one returned or exchanged.
  - name: items_in_order
    tool: *on_items
    require: ${{ all(args.item_ids, id => count(args.item_ids, x => x == id) <= count(order(args).items, i => i.item_id == id)) }}
    message: Name only items of this order, each at most as often as it was ordered.
  - name: item_differs
    tool: &swap [modify_pending_order_items, exchange_delivered_order_items]
    require: ${{ all(range(min(len(args.item_ids), len(args.new_item_ids))), i => args.item_ids[i] != args.new_item_ids[i]) }}
    message: Each new item must differ from the one that it replaces.
  - name: variant_seen
    tool: *swap
    require: >-
      ${{ len(args.item_ids) == len(args.new_item_ids)
          && all(zip(args.item_ids, args.new_item_ids), (old, new) => variants(order(args), old)[new].available ?? false) }}
    message: Look each product up first, and replace each item with an available variant of it.
  - name: payment_known
    tool: [modify_pending_order_items, modify_pending_order_payment, return_delivered_order_items,
           exchange_delivered_order_items]
    require: ${{ known(args.payment_method_id) }}
    message: Use a payment method from the user's profile.
  - name: refund_destination
    tool: return_delivered_order_items
    require: >-
      ${{ starts_with(args.payment_method_id, 'gift_card_')
          || args.payment_method_id == order(args).payment_history[0].payment_method_id }}
    message: A refund goes to the original payment method, or to a gift card.
  - name: address_known
    tool: [modify_pending_order_address, modify_user_address]
    require: ${{ known(args.address1) && known(args.zip) }}
    message: Use an address that the user gave, or one from their profile or orders.
