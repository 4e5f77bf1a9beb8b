"""Who can log in. The fake uses the same names, so that one configuration suits both."""

ADMIN_PASSWORD = "admin-password"
USER = "demo"
PASSWORD = "demo-password"
PROJECT = "demo"
CREDENTIAL_NAME = "ci"
CREDENTIAL_SECRET = "demo-credential-secret"
REGION = "RegionOne"


def variables(auth_url: str) -> dict[str, str]:
    return {
        "OS_AUTH_URL": auth_url,
        "OS_USERNAME": USER,
        "OS_PASSWORD": PASSWORD,
        "OS_PROJECT_NAME": PROJECT,
        "OS_USER_DOMAIN_NAME": "Default",
        "OS_PROJECT_DOMAIN_NAME": "Default",
        "OS_REGION_NAME": REGION,
    }
