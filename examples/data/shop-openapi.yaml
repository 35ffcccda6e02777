openapi: 3.1.0
info: {title: The pretend shop of ../shop-api, version: "1"}
paths:
  /claims:
    get:
      operationId: listClaims
      summary: One page of the claims that customers have made.
      parameters:
        - {name: page, in: query, schema: {type: integer, minimum: 1, default: 1}}
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [claims, next_page]
                properties:
                  claims: {type: array, items: {$ref: "#/components/schemas/Claim"}}
                  next_page: {type: [integer, "null"]}
  /orders/{order}/refunds:
    post:
      operationId: createRefund
      summary: Refund part of an order.
      parameters:
        - {name: order, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [cents]
              properties:
                cents: {type: integer, minimum: 1}
      responses:
        "200":
          description: The refund.
          content:
            application/json:
              schema: {type: object, required: [id], properties: {id: {type: string}}}
  /refunds/{id}:
    delete:
      operationId: cancelRefund
      summary: Take a refund back.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: It is cancelled.}
components:
  schemas:
    Claim:
      type: object
      required: [order, cents, reason]
      properties:
        order: {type: string}
        cents: {type: integer}
        reason: {type: string}
