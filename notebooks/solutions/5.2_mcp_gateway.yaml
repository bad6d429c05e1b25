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
    - source: |
        contractor_tools = """
        gateways:
          default: {port: 3000}
        routes:
          - policies:
              mcpAuthorization:
                rules:
                  - deny: mcp.tool.name in ["search_service_logs", "get_service_status"]
            backends:
              - mcp:
                  targets:
                    - name: ops
                      mcp: {host: "http://localhost:8000/mcp"}
        """
      feedback: might be added next week
    - source: |
        contractor_tools = """
        gateways:
          default: {port: 3000}
        routes:
          - policies:
              mcpAuthorization:
                rules:
                  - mcp.tool.name.contains("incident") || mcp.tool.name.contains("runbook")
            backends:
              - mcp:
                  targets:
                    - name: ops
                      mcp: {host: "http://localhost:8000/mcp"}
        """
      feedback: _incidents, a tool that might be added
  desk_tools:
    - source: |
        desk_tools = """
        gateways:
          default: {port: 3000}
        routes:
          - policies:
              mcpAuthorization:
                rules:
                  - mcp.tool.name in ["list_incidents", "get_incident"]
                  - mcp.tool.name in ["get_service_status", "get_runbook", "search_runbooks"]
                  - mcp.tool.name in ["list_changes", "get_change"]
            backends:
              - mcp:
                  failureMode: failOpen
                  targets:
                    - name: ops
                      mcp: {host: "http://localhost:8000/mcp"}
                    - name: changes
                      mcp: {host: "http://localhost:8002/mcp"}
        """
      feedback: borrows a name from the other server
    - source: |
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
                  targets:
                    - name: ops
                      mcp: {host: "http://localhost:8000/mcp"}
                    - name: changes
                      mcp: {host: "http://localhost:8002/mcp"}
        """
      feedback: while `changes` is down
    - source: |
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
                  - mcp.tool.name in ["changes_list_changes", "changes_get_change"]
            backends:
              - mcp:
                  failureMode: failOpen
                  targets:
                    - name: ops
                      mcp: {host: "http://localhost:8000/mcp"}
                    - name: changes
                      mcp: {host: "http://localhost:8002/mcp"}
        """
      feedback: 5 tools
