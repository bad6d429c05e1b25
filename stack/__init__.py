"""The systems under study. Each service is a process of its own, and they meet only on the wire.

- launcher: `Stack`, which starts and controls the services
- gateway, agent, tools, model, web: the core services
- studio, guard, door, screener: services that start only when asked for
- world, profiles: the shop's data, and the gateway's ready-made configs
- protocols, support: code that the services and labkit share
"""
