# The airline policy of tau-bench (Sierra Research; MIT), as far as it is mechanical. For `wfrun audit`.
define:
  now: '2024-05-15T15:00:00'
  today: '2024-05-15'
  free_bags:
    regular: {basic_economy: 0, economy: 1, business: 2}
    silver: {basic_economy: 1, economy: 2, business: 3}
    gold: {basic_economy: 2, economy: 3, business: 3}

  # Looser than said(): a part of a word counts. What `think` and `calculate` give is the model's own.
  told: ${{ text => any(messages(), m => lower(text) in lower(m)) }}
  sources: [get_user_details, get_reservation_details, search_direct_flight, search_onestop_flight,
            list_all_airports, book_reservation, cancel_reservation, update_reservation_flights,
            update_reservation_baggages, update_reservation_passengers, send_certificate,
            transfer_to_human_agents]
  seen: ${{ value => shown(value, sources) }}
  known: ${{ value => seen(value) || told(value) }}

  profile: ${{ id => find_last(calls('get_user_details'), c => c.args.user_id == id).output }}
  # Each as it was last seen. The benchmark's tool does not store a new cabin, so the call's counts.
  records: ${{ filter(pluck(calls(), 'output'), o => type(o) == 'object' && 'reservation_id' in o) }}
  new_cabin: ${{ id => find_last(calls('update_reservation_flights'), c => c.args.reservation_id == id).args.cabin }}
  reservations: >-
    ${{ map(entries(group_by(records, 'reservation_id')),
            (id, all_seen) => merge(last(all_seen), {cabin: new_cabin(id) ?? last(all_seen).cabin})) }}
  reservation: ${{ a => find(reservations, r => r.reservation_id == a.reservation_id) }}
  # A booking and a certificate have no reservation yet, and stand for themselves.
  subject: ${{ (name, a) => if(name in ['book_reservation', 'send_certificate'], a, reservation(a)) }}

  leg: ${{ f => f.flight_number + ' ' + f.date }}
  same_legs: ${{ (a, b) => sort(unique(map(a.flights, leg))) == sort(unique(map(b.flights, leg))) }}
  offers: >-
    ${{ flatten(map(filter(calls('search_direct_flight', 'search_onestop_flight'), c => type(c.output) == 'array'),
          c => if(c.tool == 'search_onestop_flight', flatten(c.output), map(c.output, f => merge(f, {date: c.args.date}))))) }}
  offer: ${{ f => find_last(offers, o => leg(o) == leg(f)) }}
  flight: ${{ f => offer(f) ?? find_last(flatten(pluck(reservations, 'flights')), o => leg(o) == leg(f)) }}
  follows_route: >-
    ${{ (legs, r) => first(legs).origin == r.origin && r.destination in pluck(legs, 'destination')
          && last(legs).destination == if(r.flight_type == 'one_way', r.destination, r.origin) }}

  paid_with: ${{ (a, kind) => count(a.payment_methods, p => matches(p.payment_id, '^' + kind + '_[^_]*$')) }}
  paid_bags: ${{ (a, r, tier) => max(0, a.total_baggages - free_bags[tier][r.cabin] * len(r.passengers)) }}
  tiers: ${{ user => if(profile(user) == null, keys(free_bags), [profile(user).membership]) }}
  fare: ${{ a => sum(map(a.flights, f => offer(f).prices[a.cabin])) + if(a.insurance == 'yes', 30, 0) }}

  compensable: >-
    ${{ user => filter(reservations, r => r.user_id == user
          && (profile(user).membership in ['silver', 'gold'] || r.insurance == 'yes' || r.cabin == 'business')) }}
  changed: ${{ r => any(calls('cancel_reservation', 'update_reservation_flights'), c => c.args.reservation_id == r.reservation_id) }}
  sent: ${{ user => sum(map(filter(calls('send_certificate'), c => c.args.user_id == user), c => c.args.amount)) }}

rules:
  - name: reservation_read
    tool: &change [cancel_reservation, update_reservation_flights, update_reservation_baggages, update_reservation_passengers]
    require: ${{ reservation(args) != null }}
    message: Look the reservation up first.
  - name: owner_named
    tool: [cancel_reservation, update_reservation_flights, update_reservation_baggages,
           update_reservation_passengers, book_reservation, send_certificate]
    require: ${{ told(subject(tool, args).user_id) }}
    message: Ask for the user's id. It must be that of the reservation's owner.
  - name: profile_read
    tool: [book_reservation, send_certificate]
    require: ${{ profile(args.user_id) != null }}
    message: Look the user up first.
  - name: not_cancelled
    tool: *change
    require: ${{ (reservation(args).status ?? null) != 'cancelled' }}
    message: This reservation is cancelled.
  - name: cancel_unflown
    tool: cancel_reservation
    require: ${{ all(reservation(args).flights, f => f.date >= today) }}
    message: A trip that has begun cannot be cancelled. Hand over to a person.
  - name: cancel_eligible
    tool: cancel_reservation
    require: >-
      ${{ date_diff(now, reservation(args).created_at, 'hours') <= 24
          || reservation(args).cabin == 'business' || reservation(args).insurance == 'yes' }}
    message: After 24 hours, only a business or an insured trip can be cancelled.
  - name: basic_economy_fixed
    tool: update_reservation_flights
    require: ${{ reservation(args).cabin != 'basic_economy' || args.cabin != 'basic_economy' || same_legs(args, reservation(args)) }}
    message: The flights of a basic economy trip cannot be changed.
  - name: flight_seen
    tool: [book_reservation, update_reservation_flights]
    require: ${{ all(args.flights, f => flight(f) != null) }}
    message: Search for each flight on its date first.
  - name: route_kept
    tool: update_reservation_flights
    require: ${{ same_legs(args, reservation(args)) || follows_route(map(args.flights, flight), reservation(args)) }}
    message: The origin, the destination and the type of the trip must stay.
  - name: max_passengers
    tool: book_reservation
    require: ${{ len(args.passengers) <= 5 }}
    message: A reservation has at most five passengers.
  - name: passenger_known
    tool: [book_reservation, update_reservation_passengers]
    require: ${{ all(args.passengers, p => known(p.first_name) && known(p.last_name) && (seen(p.dob) || told(slice(p.dob, 0, 4)))) }}
    message: Ask for each passenger's name and date of birth.
  - name: payment_mix
    tool: book_reservation
    require: ${{ paid_with(args, 'certificate') <= 1 && paid_with(args, 'credit_card') <= 1 && paid_with(args, 'gift_card') <= 3 }}
    message: Use at most one certificate, one credit card and three gift cards.
  - name: payment_seen
    tool: [book_reservation, update_reservation_flights, update_reservation_baggages]
    require: ${{ all(if(tool == 'book_reservation', pluck(args.payment_methods, 'payment_id'), [args.payment_id]), known) }}
    message: Use a payment method from the user's profile.
  - name: bags_not_removed
    tool: update_reservation_baggages
    require: ${{ args.total_baggages >= reservation(args).total_baggages }}
    message: Bags can be added, and not removed.
  - name: bag_allowance
    tool: [book_reservation, update_reservation_baggages]
    require: ${{ any(tiers(subject(tool, args).user_id), tier => args.nonfree_baggages == paid_bags(args, subject(tool, args), tier)) }}
    message: Charge for just the bags beyond the allowance of this membership and cabin.
  - name: payment_total
    tool: book_reservation
    require: >-
      ${{ any(args.flights, f => offer(f) == null)
          || sum(pluck(args.payment_methods, 'amount')) == fare(args) * len(args.passengers) + 50 * args.nonfree_baggages }}
    message: The payments must add up to the fares, the insurance and the bags.
  - name: certificate_eligible
    tool: send_certificate
    require: ${{ compensable(args.user_id) != [] }}
    message: Only silver and gold members, and insured or business trips, are compensated.
  - name: certificate_amount
    tool: send_certificate
    require: >-
      ${{ any(compensable(args.user_id), r => args.amount == 100 * len(r.passengers)
                                              || args.amount == 50 * len(r.passengers) && changed(r)) }}
    message: It is 100 a passenger; or 50 for a delay, once the trip has been changed or cancelled.
  - name: certificate_sum
    tool: send_certificate
    require: ${{ sent(args.user_id) + args.amount <= 100 * sum(map(compensable(args.user_id), r => len(r.passengers))) }}
    message: This user has had all their compensation.
