"""Downloading NVD, first its bulk feeds and then its API, and with it KEV and EPSS."""

FEEDS_URL = "https://nvd.nist.gov/feeds/json/cve/2.0"
API_URL = "https://services.nvd.nist.gov/rest/json/cves/2.0"
KEV_URL = "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json"
EPSS_URL = "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz"
# NVD's terms ask for these words.
NOTICE = "This product uses the NVD API but is not endorsed or certified by the NVD."
