"""Downloading NVD: its bulk feeds, then its API."""

FEEDS_URL = "https://nvd.nist.gov/feeds/json/cve/2.0"
API_URL = "https://services.nvd.nist.gov/rest/json/cves/2.0"
# NVD's terms ask for these words.
NOTICE = "This product uses the NVD API but is not endorsed or certified by the NVD."
