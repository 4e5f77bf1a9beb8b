"""The products that are enabled on a service, as in go-fastly's recordings under `products/`."""

from clouds.fastly import forms, services
from clouds.fastly.account import Account
from clouds.kit import Request, Response, reply

PLAIN = "api_discovery brotli_compression domain_inspector image_optimizer log_explorer_insights origin_inspector"
PRODUCTS: dict[str, forms.Fields] = {
    **{name: {} for name in [*PLAIN.split(), "websockets"]},
    "bot_management": {"contentguard": forms.choice("off on", "off")},
    "ddos_protection": {"mode": forms.choice("off log block", "log")},
    "ngwaf": {"workspace_id": forms.text(), "traffic_ramp": forms.number(100, high=100, quoted=True)},
}
# What the request that enables a product may hold. The rest needs a PATCH.
WHEN_ENABLING = {"mode", "workspace_id"}


def _problem(title: str) -> Response:
    return reply(400, {"type": "", "title": title, "status": 400, "errors": None, "detail": ""})


def route(fastly: Account, request: Request, path: list[str]) -> Response | None:
    match path:
        case ["v1", product, "services", service_id, *rest] if product in PRODUCTS and rest in ([], ["configuration"]):
            enabled, fields = services.find(fastly, service_id).products, PRODUCTS[product]
        case _:
            return None
    match request.method, rest:
        # The original provider looks for the second wording; the first is assumed from it.
        case "PUT" | "DELETE", [] if product in fastly.unentitled:
            return _problem(f"not entitled to {'enable' if request.method == 'PUT' else 'disable'} product")
        case "PUT", []:
            sent = forms.read(request, {name: field for name, field in fields.items() if name in WHEN_ENABLING})
            if product == "ngwaf" and not sent.get("workspace_id"):
                return _problem("workspace_id is required")
            enabled[product] = {**forms.defaults(fields), **enabled.get(product, {}), **sent}
        case "DELETE", []:
            enabled.pop(product, None)
            return Response(204)
        case _ if product not in enabled:
            return _problem("no product on service")
        case "PATCH", ["configuration"]:
            enabled[product] |= forms.read(request, fields)
    shown = {
        "product": {"id": product, "object": "product"},
        "service": {"id": service_id, "object": "service"},
        "_links": {"self": request.path},
    }
    return reply(200, {**shown, "configuration": enabled[product]} if rest else shown)
