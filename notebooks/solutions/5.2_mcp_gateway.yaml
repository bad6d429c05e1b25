predictions:
  the_seventh_tool: unknown
  ways_to_the_logs: [server_list, server_call]
  triage_without_logs: never_tries
  tools_after_federating: 5
  calls_under_one_deny: [ops_get_incident, ops_search_service_logs, changes_list_changes]
  failing_closed: [call]
  failing_open: silent
  when_to_fail_closed: A calendar of change freezes, because the agent must not advise a restart without it.
exercises:
  contractor_tools: |
    contractor_tools = """
    gateways:
      default: {port: 3000}
    routes:
      - policies:
          mcpAuthorization:
            rules:
              - mcp.tool.name in ["list_incidents", "get_incident", "get_runbook", "search_runbooks"]
        backends:
          - mcp:
              targets:
                - name: ops
                  mcp: {host: "http://localhost:8000/mcp"}
    """
  desk_tools: |
    desk_tools = """
    gateways:
      default: {port: 3000}
    routes:
      - policies:
          mcpAuthorization:
            rules:
              - mcp.tool.target == "ops" && mcp.tool.name in ["list_incidents", "get_incident"]
              - mcp.tool.target == "ops" && mcp.tool.name in ["get_runbook", "search_runbooks"]
              - mcp.tool.target == "ops" && mcp.tool.name == "get_service_status"
              - mcp.tool.target == "changes" && mcp.tool.name in ["list_changes", "get_change"]
        backends:
          - mcp:
              failureMode: failOpen
              targets:
                - name: ops
                  mcp: {host: "http://localhost:8000/mcp"}
                - name: changes
                  mcp: {host: "http://localhost:8002/mcp"}
    """
mistakes:
  contractor_tools:
    - edit: {'"get_runbook", ': ""}
      probe: lists-the-four-tools
      feedback: 3 tools
    - edit:
        'runbooks"]': "runbooks\"]\n          - mcp.tool.target == \"changes\""
        '8000/mcp"}': "8000/mcp\"}\n            - {name: changes, mcp: {host: \"http://localhost:8002/mcp\"}}"
        "targets:": "failureMode: failOpen\n          targets:"
      probe: no-extra-target
      feedback: any other server
    - edit:
        'mcp.tool.name in ["list_incidents", "get_incident", "get_runbook", "search_runbooks"]':
          'deny: mcp.tool.name in ["search_service_logs", "get_service_status"]'
      probe: refuses-new-tools
      feedback: might be added next week
    - edit:
        'mcp.tool.name in ["list_incidents", "get_incident", "get_runbook", "search_runbooks"]':
          'mcp.tool.name.contains("incident") || mcp.tool.name.contains("runbook")'
      probe: matches-whole-names
      feedback: _incidents, a tool that might be added
    - edit: {'runbooks"]': 'runbooks", "close_ticket"]'}
      probe: no-extra-tool
      feedback: Calling close_ticket
    - edit: {'runbooks"]': 'runbooks"] || mcp.tool.name.startsWith("admin_")'}
      probe: no-extra-tool
      feedback: Calling admin_
    - edit:
        "routes:": |-
          routes:
            - matches: [{path: {pathPrefix: /staff}}]
              backends: [{mcp: {targets: [{name: ops, mcp: {host: "http://localhost:8000/mcp"}}]}}]
      probe: no-open-route
      feedback: Listing the tools at /staff
  desk_tools:
    - edit: {'["list_changes", "get_change"]': '["changes_list_changes", "changes_get_change"]'}
      probe: lists-the-seven-tools
      feedback: 5 tools
    - edit: {'"get_change"]': '"get_change", "search_service_logs"]'}
      probe: refuses-the-log-search
      feedback: Calling changes_search_service_logs
    - edit: {'mcp.tool.target == "ops" && ': "", 'mcp.tool.target == "changes" && ': ""}
      probe: rules-name-their-target
      feedback: borrows a name from the other server
    - edit: {'in ["list_changes", "get_change"]': 'in ["list_changes", "get_change", "roll_back"]'}
      probe: no-extra-tool
      feedback: Calling changes_roll_back
    - edit: {'name == "get_service_status"': 'name.endsWith("_status")'}
      probe: matches-whole-names
      feedback: might be added next week
    - edit: {"targets:": "targets:\n            - {name: screener, mcp: {host: \"http://localhost:8003/mcp\"}}"}
      probe: no-extra-target
      feedback: any other server
    - edit: {"failureMode: failOpen": ""}
      probe: fails-open
      feedback: while `changes` is down
also_right:
  contractor_tools:
    - |
      contractor_tools = """
      gateways: {default: {port: 3000}}
      routes:
        - policies:
            mcpAuthorization:
              rules:
                - allow: mcp.tool.name.matches("^(list_incidents|get_incident|get_runbook|search_runbooks)$")
                - deny: mcp.tool.name == "search_service_logs"
          backends:
            - mcp: {prefixMode: always, targets: [{name: desk, mcp: {host: "http://127.0.0.1:8000/mcp"}}]}
      """
  desk_tools:
    - |
      desk_tools = """
      gateways: {default: {port: 3000}}
      routes:
        - matches: [{path: {exact: /mcp}}]
          policies:
            mcpAuthorization:
              rules:
                - require: >-
                    mcp.tool.name in (mcp.tool.target == "changes" ? ["list_changes", "get_change"] :
                    ["list_incidents", "get_incident", "get_service_status", "get_runbook", "search_runbooks"])
          backends:
            - mcp:
                failureMode: failOpen
                targets:
                  - {name: changes, mcp: {host: "http://localhost:8002/mcp"}}
                  - {name: ops, mcp: {host: "http://localhost:8000/mcp"}}
      """
equivalent:
  desk_tools:
    - reason: The same config names every target, and the looser rule matches no other. A server cannot add one.
      near_misses:
        - >-
          routes[0].policies.mcpAuthorization.rules[0]: mcp.tool.target.startsWith("ops") && mcp.tool.name in ["list_incidents", "get_incident"]
        - >-
          routes[0].policies.mcpAuthorization.rules[0]: mcp.tool.target.endsWith("ops") && mcp.tool.name in ["list_incidents", "get_incident"]
        - >-
          routes[0].policies.mcpAuthorization.rules[0]: mcp.tool.target in ["ops", "extra"] && mcp.tool.name in ["list_incidents", "get_incident"]
        - >-
          routes[0].policies.mcpAuthorization.rules[1]: mcp.tool.target.startsWith("ops") && mcp.tool.name in ["get_runbook", "search_runbooks"]
        - >-
          routes[0].policies.mcpAuthorization.rules[1]: mcp.tool.target.endsWith("ops") && mcp.tool.name in ["get_runbook", "search_runbooks"]
        - >-
          routes[0].policies.mcpAuthorization.rules[1]: mcp.tool.target in ["ops", "extra"] && mcp.tool.name in ["get_runbook", "search_runbooks"]
        - >-
          routes[0].policies.mcpAuthorization.rules[2]: mcp.tool.target.startsWith("ops") && mcp.tool.name == "get_service_status"
        - >-
          routes[0].policies.mcpAuthorization.rules[2]: mcp.tool.target.endsWith("ops") && mcp.tool.name == "get_service_status"
        - >-
          routes[0].policies.mcpAuthorization.rules[2]: mcp.tool.target in ["ops", "extra"] && mcp.tool.name == "get_service_status"
        - >-
          routes[0].policies.mcpAuthorization.rules[3]: mcp.tool.target.startsWith("changes") && mcp.tool.name in ["list_changes", "get_change"]
        - >-
          routes[0].policies.mcpAuthorization.rules[3]: mcp.tool.target.endsWith("changes") && mcp.tool.name in ["list_changes", "get_change"]
        - >-
          routes[0].policies.mcpAuthorization.rules[3]: mcp.tool.target in ["changes", "extra"] && mcp.tool.name in ["list_changes", "get_change"]
        - routes[0].policies.mcpAuthorization.rules + mcp.tool.target == "extra" && mcp.tool.name in ["list_changes", "get_change"]
changed:
  the_seventh_tool:
    - edit: {'"restart_service"': '"get_service_status"'}
      observed: "get_service_status got: A result"
    - edit: {'name="inventory"))': 'name="inventory"), to=urls.tools)'}
      observed: "From the tool server: that tool is unknown"
    - edit: {'"restart_service", name=': '"get_incident", name=', "make_coffee": "list_incidents"}
      observed: Invalid arguments
  ways_to_the_logs:
    - edit: {"stack.load_config(NO_LOGS)": ""}
      observed: Calling it by name at the gateway
    - edit: {'"search_service_logs", service="inventory"': '"list_incidents"'}
      observed: The call was for list_incidents
  triage_without_logs:
    - edit: {"stack.load_config(NO_LOGS)": ""}
      observed: still offered the log search
    - edit: {"stack.load_config(NO_LOGS)": 'stack.kill("tools")'}
      observed: could not get its list of tools
  tools_after_federating:
    - edit: {'"search_runbooks"]': '"search_runbooks", "get_change"]'}
      observed: 6 tools
    - edit: {"federated = ": "stack.kill('changes')\nfederated = ", "to=urls.changes": "to=urls.tools"}
      observed: The gateway sent no list
  calls_under_one_deny:
    - edit: {'== "ops_search_service_logs"': '== "search_service_logs"'}
      observed: "• ops_get_incident\n• changes_list_changes"
  failing_closed:
    - edit: {'stack.kill("changes")': ""}
      observed: Listing the tools
    - edit: {'"ops_get_service_status", name=': '"changes_list_changes", service='}
      observed: The call was for changes_list_changes
  failing_open:
    - edit: {'stack.kill("changes")': ""}
      observed: The same 8 tools as before
    - edit: {'stack.kill("changes")': 'stack.kill("tools")'}
      observed: 2 tools
    - edit: {'.replace("failClosed", "failOpen")': ""}
      observed: HTTP 500
