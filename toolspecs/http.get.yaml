name: http.get
description: Fetch a URL with GET. The output is the body, parsed when it is JSON, or {path, bytes, type} of a file when it is not text.
use_when: You need a page or an API's answer, and the request needs no key.
avoid_when: The request needs headers, a secret or another method; declare a tool with an http backend.
examples:
  - {url: "https://example.com/api/orders", query: {status: open, page: 2}}
risk: read
timeout: 30s
params:
  url: {type: string, format: uri, description: An http or https address.}
  query: {type: object, optional: true, description: Names and values to add to the query string.}
http:
  method: GET
  url: "${{ params.url }}"
  query: "${{ params.query }}"
