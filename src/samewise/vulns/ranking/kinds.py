"""Kinds of flaw, of effect and of attacker, with the many ways in which sources name each."""

from __future__ import annotations

from functools import cache

import numpy as np

from samewise.vulns.ranking.ragged import Array

# A phrase starts where a word starts. It ends with the word only if a space follows it here.
_WAYS = {
    "cross-site scripting": "cross site script|xss |html injection|script injection|arbitrary web script|script insert",
    "SQL injection": "sql injection|sqli |arbitrary sql|sql command|sql quer",
    "request forgery": "cross site request|csrf |xsrf ",
    "server-side request forgery": "server side request|ssrf ",
    "remote file inclusion": "remote file inclu|rfi |arbitrary php code via a url|remote inclu",
    "file inclusion": "file inclu|rfi |lfi |include and execute|include arbitrary|local inclu|remote inclu",
    "path traversal": "traversal|transversal|dot dot|local file inclu|lfi |restricted directory|zip slip",
    "file reading": "read arbitrary file|file disclosure|file download|file read|file access|download arbitrary"
    "|file retrieval|read files|source code|source disclosure",
    "file writing": "overwrite arbitrary|file overwrit|write arbitrary|file writ|file creation|create arbitrary file"
    "|write to arbitrary|modify arbitrary file|file corruption",
    "file deletion": "delete arbitrary|file delet|file removal",
    "file upload": "upload",
    "link following": "symlink|symbolic link|temporary file|link following|hard link|tmp ",
    "buffer overflow": "buffer overflow|buffer overrun|bof |stack overflow|heap overflow|seh |overflow exploit"
    "|out of bounds write|oob write|buffer copy|remote overflow",
    "stack overflow": "stack based|stack overflow|stack buffer|seh |stack corruption",
    "heap overflow": "heap ",
    "memory corruption": "memory corruption|corrupt memory|overflow|overrun|out of bounds|use after free|double free"
    "|memory buffer|memory safety|type confusion|heap corruption|off by one",
    "out-of-bounds read": "out of bounds read|over read|overread|oob read|read past|out of bound read|read overflow",
    "integer error": "integer |signedness|wraparound|divide by zero|division by zero|numeric ",
    "use after free": "use after free|uaf |dangling|freed ",
    "double free": "double free|double drop|freed twice|dropped twice",
    "null dereference": "null pointer|null deref|nil pointer|null ptr|nil deref",
    "uninitialized memory": "uninitiali",
    "format string": "format string",
    "race condition": "race |races |toctou|time of check|thread safe|concurrent",
    "denial of service": "denial of service|dos |crash|panic|hang |hangs |reboot|infinite loop|exhaust|freeze"
    "|resource consumption|availability|unresponsive",
    "resource exhaustion": "consumption|exhaust|memory leak|infinite loop|out of memory|recursion|without limits",
    "code execution": "code execution|execute arbitrary|rce |execute code|command execution|execute commands|code exec"
    "|arbitrary code|execution of arbitrary|code injection|run arbitrary",
    "command injection": "command injection|command execution|arbitrary command|shell metachar|os command|shell command"
    "|execute commands|command exec|shell injection",
    "code injection": "code injection|eval injection|arbitrary php|php code|template injection|generation of code",
    "privilege escalation": "privilege escalation|gain privilege|escalate|elevat|root exploit|local root|gain root"
    "|escalation|root privilege|privilege management|gain admin",
    "information disclosure": "disclos|sensitive information|information leak|info leak|exposure|obtain sensitive"
    "|leak|sensitive data|confidentiality",
    "path disclosure": "path disclosure|installation path|full path|physical path|reveals the path",
    "authentication bypass": "authentication bypass|bypass authentication|auth bypass|improper authentication"
    "|missing authentication|without authentication|login bypass|not require authentication|admin bypass"
    "|administrative access|cookie handling",
    "bypass": "bypass|circumvent|evasion|evade",
    "access control": "access control|unauthorized access|authorization|access restriction|access validation"
    "|not properly restrict|direct request",
    "permissions": "permission|world readable|world writable|acl ",
    "credentials": "password|credential",
    "fixed credentials": "hard coded|hardcoded|default password|default account|default credential|backdoor",
    "cleartext": "cleartext|clear text|plaintext|plain text|unencrypted",
    "cryptography": "crypt|cipher|random|predictab|entropy",
    "certificate validation": "certificate|man in the middle|mitm |x 509",
    "spoofing": "spoof|impersonat|forge |forged ",
    "session": "session fixation|session hijack|hijack session|session id|session expir|session token|replay",
    "open redirect": "open redirect|uri redirect|url redirect|redirect users|phishing",
    "header injection or smuggling": "response splitting|crlf|header injection|smuggling",
    "XML entities": "xxe |external entit|entity expansion",
    "deserialization": "deseriali|unseriali|object injection",
    "search path": "search path|dll load|dll hijack|library loading|trojan horse|untrusted search",
    "enumeration": "enumerat|valid username|brute force|authentication attempts",
    "database download": "database disclosure|download a database|mdb |under the web root|download the database",
    "input validation": "input validation|validate input|sanitiz",
    "local attacker": "local user|local attack|local root|local priv|local denial|local dos|local buffer|locally"
    "|local exploit|local info|local stack|local access|physical",
    "remote attacker": "remote",
    "several flaws": "multiple|vulnerabilities",
    "unspecified flaw": "unspecified vuln|unknown vuln|unknown impact|unspecified remote|unspecified security",
}
KINDS = tuple(_WAYS)  # 64 at most
PHRASES = [(phrase, kind) for kind, phrases in _WAYS.items() for phrase in phrases.split("|")]


@cache
def phrase_tree() -> tuple[Array, Array]:
    """For each node: where each letter leads, or 0; and a bit for each kind whose phrase ends there. The root is 1."""
    nodes, ends = {"": 1}, []
    for phrase, kind in PHRASES:
        for size in range(1, len(phrase) + 1):
            nodes.setdefault(phrase[:size], len(nodes) + 1)
        ends.append(1 << KINDS.index(kind))
    steps, kinds = np.zeros((len(nodes) + 1, 128), np.int16), np.zeros(len(nodes) + 1, np.uint64)
    grown = list(nodes)[1:]
    steps[[nodes[start[:-1]] for start in grown], [ord(start[-1]) for start in grown]] = range(2, len(nodes) + 1)
    np.bitwise_or.at(kinds, [nodes[phrase] for phrase, _ in PHRASES], np.array(ends, np.uint64))
    return steps, kinds
