// Without a validator, Swagger UI sends the description to no other host.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null, defaultModelsExpandDepth: 0 });
