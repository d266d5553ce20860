"use strict";

SwaggerUIBundle({ url: document.getElementById("document").href, dom_id: "#viewer", deepLinking: true });
