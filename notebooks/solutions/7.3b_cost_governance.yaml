predictions:
  unlisted_model_cost: absent
  streams_with_a_cost: [plain, stream]
  budget_by_header: [desk, none]
  calls_at_once: 8
  budget_after_changes: [replica, reload]
exercises:
  price_list: |
    price_list = """
    config:
      modelCatalog:
        - inline:
            providers:
              openai:
                models:
                  small-1:
                    rates: {input: "1", output: "4"}
                  large-1:
                    rates: {input: "10", output: "40"}
                  medium-1:
                    rates: {input: "2.5", output: "12"}
                  local-1:
                    rates: {input: "0", output: "0"}
    frontendPolicies:
      accessLog:
        add:
          team: jwt.team
    """
  team_bills: |
    COST = "agw.ai.usage.cost.total"
    OUTPUT = "gen_ai.usage.output_tokens"


    def team_bills(log):
        bills = {}
        for line in log:
            if line["http.status"] != 200:
                continue
            bill = bills.setdefault(line.get("team", "unknown"), {"dollars": 0.0, "unpriced": 0})
            if COST in line and OUTPUT in line:  # A stream with no usage has a cost of 0, which is false.
                bill["dollars"] += float(line[COST])
            else:
                bill["unpriced"] += 1
        return bills
  team_budgets: |
    team_budgets = """
    localRateLimit:
      conditional:
        - condition: jwt.team == "desk"
          type: tokens
          maxTokens: 5000
          tokensPerFill: 5000
          fillInterval: 24h
        - condition: jwt.team == "reports"
          type: tokens
          maxTokens: 2000
          tokensPerFill: 2000
          fillInterval: 24h
        - type: tokens
          maxTokens: 300
          tokensPerFill: 300
          fillInterval: 24h
    """
  spending_cap: |
    import json
    from contextlib import asynccontextmanager

    import httpx
    from starlette.applications import Starlette
    from starlette.responses import JSONResponse
    from starlette.routing import Route

    PRICES = {"small-1": (1, 4), "large-1": (10, 40)}  # microdollars for one token: input, output
    BUDGETS = {"desk": 300_000, "reports": 50_000}  # microdollars


    def refusal(status, why):
        return JSONResponse({"error": {"message": why}}, status)


    def spending_cap(model_url="http://localhost:11434"):
        left = dict(BUDGETS)
        model = httpx.AsyncClient(base_url=model_url, trust_env=False)

        async def complete(request):
            team, body = request.headers.get("x-team"), await request.body()
            asked = json.loads(body)  # such as {"model": "small-1", "max_tokens": 300, "messages": [...]}
            if team not in left:
                return refusal(402, "Your team has no budget.")
            if asked["model"] not in PRICES or "max_tokens" not in asked or asked.get("stream"):
                return refusal(400, "Name a priced model, set max_tokens, and do not stream.")
            input_price, output_price = PRICES[asked["model"]]
            worst = len(body) * input_price + asked["max_tokens"] * output_price
            if worst > left[team]:
                return refusal(402, "This call could cost more than your team has left.")
            left[team] -= worst  # Before the await, so that the next call sees it.
            reply = await model.post("/v1/chat/completions", json=asked)
            left[team] += worst
            if reply.is_success:
                usage = reply.json()["usage"]
                left[team] -= usage["prompt_tokens"] * input_price + usage["completion_tokens"] * output_price
            return JSONResponse(reply.json(), reply.status_code)

        @asynccontextmanager
        async def lifespan(app):
            async with model:  # This closes the client when the server stops.
                yield

        return Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])], lifespan=lifespan)
mistakes:
  price_list:
    - edit: {'"2.5"': '"0.0025"', '"12"': '"0.012"'}
      probe: prices-follow-the-sheet
      feedback: A call to medium-1
    - edit: {'{input: "0", output: "0"}': "{}"}
      probe: free-model-costs-zero
      feedback: No cost in the log
    - edit: {"  local-1:": "  huge-9: {rates: {input: '50'}}\n              local-1:"}
      probe: no-guessed-price
      feedback: huge-9, which is not on the sheet
    - edit: {jwt.team: jwt.sub}
      probe: team-is-logged
      feedback: the token's claim `sub`
    - edit: {jwt.team: 'default(jwt.team, request.headers["x-team"])'}
      probe: header-cannot-name-the-team
      feedback: A token with no team
    - edit: {"frontendPolicies:": "routes: []\nfrontendPolicies:"}
      probe: only-its-own-keys
      feedback: Only config and frontendPolicies
    - edit: {'output: "12"}': 'output: "12"'}
      probe: config-accepted
      feedback: while parsing
  team_bills:
    - edit: {"+= float(line[COST])": "+= round(float(line[COST]), 2)"}
      probe: sums-the-costs
      feedback: two priced calls
    - edit: {'["unpriced"] += 1': '["unpriced"] = 1'}
      probe: counts-unlisted-models
      feedback: that the catalog lacks
    - edit: {" and OUTPUT in line": ""}
      probe: counts-calls-without-usage
      feedback: no token counts
    - edit: {"COST in line and OUTPUT in line": "float(line.get(COST, 0))"}
      probe: free-is-priced
      feedback: a free model
    - edit: {'line.get("team", "unknown")': 'line["team"]'}
      probe: no-team-is-unknown
      feedback: has no `team`
    - edit: {"!= 200": "== 401"}
      probe: only-answered-calls
      feedback: a 503
    - edit: {"!= 200": ">= 400"}
      probe: only-answered-calls
      feedback: one redirect
    - edit: {"and OUTPUT in line": "and line.get(OUTPUT)"}
      probe: zero-is-a-count
      feedback: 0 output tokens
    - edit: {'["unpriced"] += 1': '["unpriced"] += 1; bill["dollars"] += float(line.get(COST, 0))'}
      probe: unpriced-adds-no-dollars
      feedback: a cost above 0
  team_budgets:
    - edit: {'jwt.team == "reports"': 'jwt.sub == "reports"'}
      probe: reports-has-its-budget
      feedback: from a bucket of 300
    - edit: {"- type: tokens": "- condition: has(jwt.team)\n      type: tokens"}
      probe: others-share-one-bucket
      feedback: A token with no team
    - edit: {'jwt.team == "desk"': 'jwt.team.contains("desk")'}
      probe: names-match-exactly
      feedback: A call from the team desk
    - edit: {'jwt.team == "desk"': 'jwt.team == "desk" || request.headers["x-team"] == "desk"'}
      probe: header-cannot-pick-the-bucket
      feedback: "with x-team: desk"
    - edit: {"2000\n      fillInterval: 24h": "2000\n      fillInterval: 1h"}
      probe: refills-once-a-day
      feedback: A refill in 86400 s
    - edit: {"tokensPerFill: 5000": "tokensPerFill: 1000"}
      probe: refills-in-full
      feedback: the bucket of 5000
  spending_cap:
    - edit: {"worst > left[team]": "left[team] <= 0"}
      probe: worst-case-must-fit
      feedback: The model was called
    - edit: {"left[team] += worst": "pass"}
      probe: pays-the-real-cost
      feedback: After one answered call
    - edit: {'PRICES[asked["model"]]': 'PRICES["small-1"]'}
      probe: each-model-has-its-price
      feedback: It calls large-1
    - edit: {"team not in left": "team is None"}
      probe: no-budget-no-call
      feedback: KeyError
    - edit: {'asked.get("stream")': '"stream" in asked'}
      probe: refuses-what-it-cannot-price
      feedback: "stream: false"
    - edit: {"left[team] += worst": "left[team] += worst if reply.is_success else 0"}
      probe: failed-call-is-free
      feedback: After two calls that failed
    - edit: {"left[team] -= worst": "pass", "left[team] += worst": "pass"}
      probe: reserves-while-a-call-runs
      feedback: While a call with a worst case
    - edit: {"left[team] -= worst": "before, left[team] = left[team], left[team] - worst", "left[team] += worst": "left[team] = before"}
      probe: no-charge-is-lost
      feedback: ran at the same time
    - edit: {"len(body)": "len(body.decode())"}
      probe: worst-case-must-fit
      feedback: The model was called
    - edit: {"dict(BUDGETS)": BUDGETS}
      probe: budgets-stay-as-they-are
      feedback: In a new server
also_right:
  price_list:
    - |
      import json

      rates = {"small-1": ("1.0", "4.0"), "large-1": ("10", "40"), "medium-1": ("2.50", "12"), "local-1": ("0.0", "0")}
      models = {name: {"rates": {"input": one, "output": other}} for name, (one, other) in rates.items()}
      catalog = [{"inline": {"providers": {"openai": {"models": models}}}}]
      logging = {"fields": {"add": {"team": 'default(jwt.team, "unknown")'}}}
      price_list = json.dumps({"config": {"modelCatalog": catalog, "logging": logging}})
  team_bills:
    - |
      import pandas as pd

      def team_bills(log):
          names = ["team", "http.status", "agw.ai.usage.cost.total", "gen_ai.usage.output_tokens"]
          lines = pd.DataFrame(log, columns=names).set_axis(["team", "status", "cost", "tokens"], axis=1)
          lines = lines[lines.status == 200]
          return {
              team: {"dollars": own.cost[own.tokens.notna()].astype(float).sum(), "unpriced": (own.cost.isna() | own.tokens.isna()).sum()}
              for team, own in lines.groupby(lines.team.astype(object).where(lines.team.notna(), "unknown"))
          }
  team_budgets:
    - |
      team_budgets = """
      localRateLimit:
        conditional:
          - {condition: '!has(jwt.team) || !(jwt.team in ["desk", "reports"])', type: tokens, maxTokens: 300, tokensPerFill: 300, fillInterval: 1440m}
          - {condition: 'jwt["team"] == "reports"', type: tokens, maxTokens: 2000, tokensPerFill: 2000, fillInterval: 86400s}
          - {type: tokens, maxTokens: 5000, tokensPerFill: 5000, fillInterval: 24h}
      """
  spending_cap:
    - |
      import httpx
      from starlette.applications import Starlette
      from starlette.responses import Response
      from starlette.routing import Route

      def spending_cap(model_url):
          prices, budgets, charges = {"small-1": (1, 4), "large-1": (10, 40)}, {"desk": 300_000, "reports": 50_000}, []

          async def complete(request):
              team, asked = request.headers.get("x-team"), await request.json()
              if asked.get("stream") or not asked.get("max_tokens") or asked["model"] not in prices:
                  return Response("No price", 400)
              one, other = prices[asked["model"]]
              charge = [team, len(await request.body()) * one + asked["max_tokens"] * other]
              if sum(cost for who, cost in [*charges, charge] if who == team) > budgets.get(team, 0):
                  return Response("No money", 402)
              charges.append(charge)
              async with httpx.AsyncClient(verify=False, trust_env=False) as client:
                  reply = await client.post(model_url + request.url.path, json=asked)
              usage = reply.json().get("usage", {})
              charge[1] = usage.get("prompt_tokens", 0) * one + usage.get("completion_tokens", 0) * other
              return Response(reply.content, reply.status_code, media_type="application/json")

          return Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])])
equivalent:
  price_list:
    - reason: A rate that is left out costs nothing, and the other rate keeps the model priced.
      near_misses:
        - config.modelCatalog[0].inline.providers.openai.models.local-1.rates.input dropped
        - config.modelCatalog[0].inline.providers.openai.models.local-1.rates.output dropped
  team_bills:
    - reason: No line has a status below 200.
      near_misses: ["line['http.status'] != 200 -> line['http.status'] > 200"]
  spending_cap:
    - reason: It matters only on a machine whose environment sends loopback calls to a proxy.
      near_misses: ["False -> True"]
    - reason: The rules give a refusal's status, and leave its body to the learner.
      near_misses: ["key 'error' dropped", "key 'message' dropped"]
changed:
  unlisted_model_cost:
    - edit: {'"large-1-preview"': '"small-1"'}
      observed: small-1 was priced
    - edit: {"with lab.recording()": "stack.call('model', 'script', behaviour='error', status=503)\nwith lab.recording()"}
      observed: The model itself failed
  streams_with_a_cost:
    - edit: {'"include_usage": False': '"include_usage": True'}
      observed: include_usage
    - edit: {'"large-1", **fields': '"huge-9", **fields'}
      observed: None of them
  budget_by_header:
    - edit: {"range(2)": "range(1)"}
      observed: "x-team: reports"
    - edit: {"with_headers =": "stack.kill('model')\nwith_headers ="}
      observed: "another reason: HTTP 503"
  calls_at_once:
    - edit: {'stack.call("model", "script", behaviour="pause_mid_stream")': "", ', stream=True), stream=True)': "))"}
      observed: 2 calls
    - edit: {'behaviour="pause_mid_stream"': 'behaviour="error", status=503'}
      observed: "another reason: HTTP 503"
  budget_after_changes:
    - edit: {"range(2)": "range(1)"}
      observed: the same gateway
