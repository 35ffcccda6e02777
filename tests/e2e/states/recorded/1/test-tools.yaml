- name: ledger
  description: An effect that must not be repeated.
  risk: write
  params: &params
    line: {type: string}
  shell: &script |
    printf '%s\n' "$WFRUN_IDEMPOTENCY_KEY" >> keys.txt
    printf '%s\n' "$PARAM_line" >> ledger.txt
    while [ -e "$PARAM_line.hold" ]; do sleep 0.02; done
    if [ -e "$PARAM_line.fail" ]; then echo "told to fail" >&2; exit 1; fi
    printf '%s\n' "$PARAM_line"
- name: ledger.put
  description: An effect that is safe to repeat.
  risk: write
  idempotent: true
  params: *params
  shell: *script
- name: ledger.read
  description: A read, which needs no approval.
  risk: read
  params: *params
  shell: *script
- name: echo
  description: Gives its arguments back.
  risk: read
  params:
    value: {}
  returns: {type: object}
  command: [cat]
