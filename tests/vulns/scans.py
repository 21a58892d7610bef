"""Small made-up documents of scanners and of VEX, and a way to tell findings at a glance."""

CVE = "CVE-2099-1001"
GHSA = "GHSA-aaaa-bbbb-cccc"
PURL = "pkg:npm/tidegate@1.2.0"
DIGEST = "sha256:" + "ab" * 32


def told(findings):
    return [f"{finding.subject}: {finding.state}" for finding in findings]


def trivy(*found, name="registry.example/shop/web:3", **result):
    vulnerability = {"VulnerabilityID": CVE, "PkgName": "tidegate", "InstalledVersion": "1.2.0", "Severity": "HIGH"}
    result = {"Target": "app/package-lock.json", "Class": "lang-pkgs", "Type": "npm"} | result
    return {
        "SchemaVersion": 2,
        "CreatedAt": "2024-05-01T00:00:00Z",
        "ArtifactName": name,
        "ArtifactType": "container_image",
        "Metadata": {"RepoDigests": [f"registry.example/shop/web@{DIGEST}"]},
        "Results": [{"Vulnerabilities": [vulnerability | one for one in found or [{}]]} | result],
    }


def grype_match(name=CVE, purl=PURL, **more):
    artifact = {"name": "tidegate", "version": "1.2.0", "type": "npm", "purl": purl, "locations": [{"path": "/app"}]}
    return {"vulnerability": {"id": name, "fix": {"versions": ["1.2.4"]}}, "artifact": artifact} | more


def grype(*matches, **more):
    source = {"type": "image", "target": {"userInput": "registry.example/shop/web:3"}}
    return {"matches": list(matches), "source": source, "descriptor": {"name": "grype"}} | more


def openvex(*products, status="not_affected", day="2024-01-01", author="Quillmoor", name=CVE, **more):
    products = [{"@id": product} if isinstance(product, str) else product for product in products]
    return {
        "@context": "https://openvex.dev/ns/v0.2.0",
        "author": author,
        "timestamp": f"{day}T00:00:00Z",
        "statements": [{"vulnerability": {"name": name}, "products": products, "status": status} | more],
    }


def csaf(status, version="4.2", category="csaf_vex", day="2024-01-01", name="VEX-1", tree=None, **entry):
    leaf = {"category": "product_version", "name": version, "product": {"product_id": "P", "name": "x"}}
    product = {"category": "product_name", "name": "TideGate", "branches": [leaf]}
    return {
        "document": {
            "category": category,
            "publisher": {"name": "Quillmoor"},
            "tracking": {"id": name, "current_release_date": f"{day}T00:00:00Z"},
        },
        "product_tree": {"branches": [{"category": "vendor", "name": "Quillmoor", "branches": [product]}]}
        | (tree or {}),
        "vulnerabilities": [{"cve": CVE, "product_status": status} | entry],
    }


def osv(name, ecosystem="npm", *events, package="tidegate", **more):
    ranges = [{"type": "ECOSYSTEM", "events": [dict([event.split()]) for event in events]}] if events else []
    affected = {"package": {"ecosystem": ecosystem, "name": package}, "ranges": ranges}
    return {"id": name, "modified": "2024-01-01T00:00:00Z", "affected": [affected]} | more
