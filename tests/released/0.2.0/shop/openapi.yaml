# An API of our own invention, with the hard cases of real documents. The server beside it does not always do as this says.
openapi: 3.0.3
info: { title: Shop, version: "1" }
servers: [{ url: /api }]
security: [{ key: [] }]
paths:
  /version:
    get: { responses: { 200: { description: The version } } }

  # A wrapper, allOf, a cycle, a reserved name and paging.
  /shelves:
    get:
      parameters: [{ name: page, in: query, schema: { type: integer } }]
      responses:
        200:
          description: A page
          content:
            application/json:
              schema: { properties: { shelves: { type: array, items: { $ref: "#/components/schemas/Shelf" } } } }
    post:
      requestBody: { $ref: "#/components/requestBodies/Shelf" }
      responses: { 201: { $ref: "#/components/responses/Shelf" } }
  /shelves/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get: { responses: { 200: { $ref: "#/components/responses/Shelf" } } }
    patch:
      requestBody: { $ref: "#/components/requestBodies/Shelf" }
      responses: { 200: { $ref: "#/components/responses/Shelf" } }
    delete: { responses: { 204: { description: Gone } } }

  # A parent, and an id that only `Location` gives.
  /shelves/{shelf_id}/items:
    parameters: [{ name: shelf_id, in: path, required: true, schema: { type: integer } }]
    post:
      requestBody: { $ref: "#/components/requestBodies/Item" }
      responses: { 201: { description: Made } }
  /shelves/{shelf_id}/items/{id}:
    parameters:
      - { name: shelf_id, in: path, required: true, schema: { type: integer } }
      - { name: id, in: path, required: true, schema: { type: integer } }
    get: { responses: { 200: { $ref: "#/components/responses/Item" } } }
    put:
      requestBody: { $ref: "#/components/requestBodies/Item" }
      responses: { 204: { description: Changed } }
    delete: { responses: { 204: { description: Gone } } }

  # It is read only from its list, and gives its secret once.
  /keys:
    get:
      responses:
        200:
          description: All
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Key" } } } }
    post:
      requestBody: { content: { application/json: { schema: { required: [name], properties: { name: { type: string } } } } } }
      responses:
        201: { description: Made, content: { application/json: { schema: { $ref: "#/components/schemas/Key" } } } }
  /keys/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    delete: { responses: { 204: { description: Gone } } }

  /odd:
    post:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Missing" } } } }
      responses: { 201: { description: Made } }
  /odd/{id}:
    get: { responses: { 200: { $ref: "#/components/responses/Item" } } }
    delete: { responses: { 204: { description: Gone } } }

components:
  securitySchemes:
    key: { type: apiKey, in: header, name: Authorization }
  requestBodies:
    Shelf: { content: { application/json: { schema: { $ref: "#/components/schemas/ShelfFields" } } } }
    Item: { content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } } }
  responses:
    Shelf:
      description: One
      content: { application/json: { schema: { properties: { shelf: { $ref: "#/components/schemas/Shelf" } } } } }
    Item: { description: One, content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } } }
  schemas:
    ShelfFields:
      required: [name]
      properties:
        name: { type: string, maxLength: 40, description: "Text such as ${this}, \"quotes\" and \\ stays text." }
        description: { type: string }
        colour: { type: string }
        tags: { type: array, items: { type: string } }
        count: { type: integer, minimum: 1 }
        motto: { type: string }
        aisle: { type: integer }
    Shelf:
      allOf:
        - $ref: "#/components/schemas/ShelfFields"
        - properties:
            id: { type: integer }
            above: { $ref: "#/components/schemas/Shelf" }
    Item:
      required: [title]
      properties:
        id: { type: integer, readOnly: true }
        title: { type: string }
        unit: { type: string }
        password: { type: string }
    Key:
      properties:
        id: { type: integer }
        name: { type: string }
        secret: { type: string }
