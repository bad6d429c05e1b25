"""Code that every service shares.

- service, ports, errors: what the launcher gives a service, and the errors that come back
- serving, outbound, aiohttp_fixes: HTTP servers and clients
- json_input, yamlfile: read JSON and YAML that others wrote
- database, tracing, access_text: SQLite files, OpenTelemetry spans and the access log as text
"""
