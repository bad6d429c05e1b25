"""A small gateway that reads agentgateway v1.4.1's YAML and answers as it does. See docs/gateway.md.

It listens on and calls exactly what its config says. A request passes through the first five in order.

downstream.py, listeners.py    the gateway as a server
routing.py                     which route a request takes
policies/                      what a route does to a request, one file for each policy
backends/                      where a route sends it: a host, MCP servers or a model
upstream.py                    the gateway as a client
telemetry/                     the log line, counters and span of each request
exchange.py, sse.py            the request and reply that all of these work on, and event streams
expressions/, regexes.py       CEL, the language of rules; regexes, for rules, routes and guards
typed_json.py                  JSON whose keys are checked as agentgateway checks them
uri.py                         the parts of a URL
document.py, schema.py         the config's top-level keys, and the kinds of value that keys share
config.py, problems.py         checking a config, and saying where it is wrong
server.py                      starting, and loading a new config
"""
