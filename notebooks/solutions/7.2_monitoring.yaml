predictions:
  errors_before_the_first: absent
  errors_at_the_front_door: 0
  reading_after_a_restart: 2
  windows_that_see_a_blip: [5m, 15m]
  minutes_until_quiet: 51
exercises:
  minute_counts: |
    import pandas as pd


    def minute_counts(scrapes):
        labels = ["listener", "status", "reason"]
        table = pd.DataFrame(scrapes).pivot(index="minute", columns=labels, values="value")
        model = table["llm"].fillna(0)
        before = model.shift()
        added = model.where(model < before, model - before)  # Minute 0 is NaN, which a sum skips.
        failed = added.loc[:, added.columns.get_level_values("status").str.startswith("5")]
        return pd.DataFrame({"requests": added.sum(axis="columns"), "errors": failed.sum(axis="columns")})
  error_ratio: |
    import pandas as pd


    def error_ratio(counts, window):
        sums = pd.DataFrame(counts).rolling(window, min_periods=1).sum()
        return sums["errors"] / sums["requests"]
  should_page: |
    import pandas as pd


    def should_page(scrapes):
        # This repeats the first two answers, so that it runs alone. Yours can call them.
        labels = ["listener", "status", "reason"]
        table = pd.DataFrame(scrapes).pivot(index="minute", columns=labels, values="value")
        model = table["llm"].fillna(0)
        before = model.shift()
        added = model.where(model < before, model - before)
        failed = added.loc[:, added.columns.get_level_values("status").str.startswith("5")]

        def recent(counts, window):
            return counts.sum(axis="columns").rolling(window, min_periods=1).sum()

        def burns(window):
            return recent(failed, window) / recent(added, window) / 0.01 > 14.4

        bad = burns(5) & burns(60) & (recent(failed, 5) >= 3)
        return bad.rolling(3).sum() == 3
also_right:
  minute_counts:
    - |
      def minute_counts(scrapes):
          readings = [{} for _ in range(scrapes[-1]["minute"] + 1)]
          for row in scrapes:
              if row["listener"] == "llm":
                  readings[row["minute"]][int(row["status"]), row["reason"]] = row["value"]
          counts = {"requests": [0], "errors": [0]}
          for old, new in zip(readings, readings[1:]):
              # One series that fell shows that the whole gateway restarted.
              if any(new.get(key, 0) < value for key, value in old.items()):
                  old = {}
              added = {key: value - old.get(key, 0) for key, value in new.items()}
              counts["requests"].append(sum(added.values()))
              counts["errors"].append(sum(n for (status, _), n in added.items() if status >= 500))
          return counts
    - |
      import pandas as pd

      def minute_counts(scrapes):
          wide = pd.DataFrame(scrapes).pivot_table("value", "minute", ["listener", "status", "reason"], fill_value=0)
          steps = wide.diff().mask(wide.diff() < 0, wide).fillna(0)["llm"]
          bad = [column for column in steps if int(column[0]) >= 500]
          return pd.DataFrame({"errors": steps[bad].sum(axis=1), "requests": steps.sum(axis=1)}).reset_index()
  error_ratio:
    - |
      def error_ratio(counts, window):
          ratios = []
          for end in range(1, len(counts) + 1):
              rows = counts[max(0, end - window):end]
              requests = sum(row["requests"] for row in rows)
              ratios.append(round(sum(row["errors"] for row in rows) / requests, 4) if requests else None)
          return ratios
  should_page:
    - |
      import pandas as pd

      def should_page(scrapes):
          wide = pd.DataFrame(scrapes).pivot_table("value", "minute", ["listener", "status", "reason"], fill_value=0)
          steps = wide.diff().mask(wide.diff() < 0, wide).fillna(0)["llm"]
          errors = steps[[column for column in steps if int(column[0]) >= 500]].sum(axis=1).cumsum()
          calls = steps.sum(axis=1).cumsum()
          e5, e60, c5, c60 = (each - each.shift(n, fill_value=0) for each in (errors, calls) for n in (5, 60))
          bad = (e5 > 0.144 * c5) & (e60 > 0.144 * c60) & (e5 > 2)
          return bad.rolling(3).min()
mistakes:
  minute_counts:
    - edit: {"model.shift()": "model.shift(fill_value=0)"}
      probe: counts-the-increase
      feedback: minute 0 has none
    - edit: {'failed.sum(axis="columns")})': 'failed.sum(axis="columns")})[1:]'}
      probe: counts-the-increase
      feedback: 3 rows, from minute 0
    - edit: {"model < before": "model <= before"}
      probe: unchanged-adds-nothing
      feedback: stays the same
    - edit: {'table["llm"]': table}
      probe: model-listener-only
      feedback: Only the llm listener
    - edit: {'.str.startswith("5")': ' != "200"'}
      probe: errors-are-5xx
      feedback: from 500 to 599
    - edit: {'.str.startswith("5")': '.isin(["500", "502", "503"])'}
      probe: errors-are-5xx
      feedback: llm 529
    - edit: {".pivot(": ".pivot_table(", ', "reason"]': "]"}
      probe: reasons-are-series
      feedback: share a status
    - edit: {".fillna(0)": ""}
      probe: new-series-from-zero
      feedback: absent, absent
    - edit: {"model.where(model < before, model - before)": "model.diff().clip(lower=0)"}
      probe: restart-from-zero
      feedback: began again from 0
    - edit: {".fillna(0)": ".ffill().fillna(0)"}
      probe: absent-after-a-restart
      feedback: is gone is at 0
    - edit: {".fillna(0)": '.T.groupby(lambda key: key[0][0]).sum().rename_axis("status").T'}
      probe: each-series-alone
      feedback: a sum can hide a fall
    - edit: {".fillna(0)": '.T.groupby("status").sum().T'}
      probe: each-series-alone
      feedback: llm 503 UpstreamFailure
  error_ratio:
    - edit: {"return sums": "return 100 * sums"}
      probe: errors-over-requests
      feedback: errors over its requests
    - edit: {", min_periods=1": ""}
      probe: uses-the-minutes-it-has
      feedback: "Minute 0: no ratio"
    - edit: {"rolling(window,": "rolling(min(window, 5),"}
      probe: window-ends-here
      feedback: The window is 60
    - source: |
        import pandas as pd

        def error_ratio(counts, window):
            table = pd.DataFrame(counts)
            return (table["errors"] / table["requests"]).rolling(window, min_periods=1).mean()
      probe: ratio-of-sums
      feedback: divide last
    - edit: {'sums["requests"]': 'sums["requests"].clip(lower=1)'}
      probe: no-requests-no-ratio
      feedback: has no ratio
    - edit: {'sums["errors"] / sums["requests"]': 'list(sums["errors"] / sums["requests"])'}
      probe: no-requests-no-ratio
      feedback: a list with None
  should_page:
    - edit: {"bad.rolling(3).sum() == 3": "bad.any()"}
      probe: pages-on-the-outage
      feedback: True or False for each
    - edit: {'table["llm"]': 'table["a2a"]'}
      probe: pages-on-the-outage
      feedback: It never pages
    - edit: {" & burns(60)": ""}
      probe: sleeps-through-the-blip
      feedback: A blip
    - edit: {"burns(5) & burns(60) & (recent(failed, 5) >= 3)": "burns(60)"}
      probe: stops-after-the-repair
      feedback: it is repaired
    - edit: {"model.where(model < before, model - before)": "model.diff().abs()"}
      probe: sleeps-through-the-restart
      feedback: last week's outage
    - edit: {"model.where(model < before, model - before)": "model.diff()"}
      probe: pages-through-a-restart
      feedback: which does not help
    - edit: {'.str.startswith("5")': ' != "200"'}
      probe: model-errors-only
      feedback: answers 429
    - edit: {"bad.rolling(3).sum() == 3": bad}
      probe: three-minutes-in-a-row
      feedback: third bad minute
    - edit: {"bad.rolling(3).sum() == 3": "bad.rolling(2).sum() == 2"}
      probe: three-minutes-in-a-row
      feedback: bad minute number 2 in a row
    - edit: {", min_periods=1": ""}
      probe: pages-in-the-first-hour
      feedback: the minutes that there are
    - edit: {"> 14.4": "> 14"}
      probe: hour-above-the-limit
      feedback: "14.3 over 60"
    - edit: {"burns(5) & ": ""}
      probe: five-minutes-above-the-limit
      feedback: "14.3 over 5 minutes"
    - edit: {" & (recent(failed, 5) >= 3)": ""}
      probe: at-least-three-errors
      feedback: A quiet night
    - edit: {"recent(failed, 5) >= 3": "recent(added, 5) >= 3"}
      probe: at-least-three-errors
      feedback: 2 of them fail
    - edit: {"bad.rolling(3).sum() == 3": "bad & (bad.cumsum() >= 3)"}
      probe: a-good-minute-starts-again
      feedback: not in a row
equivalent:
  error_ratio:
    - reason: Every window holds at least its own minute.
      near_misses: ["1 -> 0"]
  should_page:
    - reason: Every window holds its own minute, and minute 0, which has no requests, is never bad.
      near_misses: ["1 -> 0", "1 -> 2"]
    - reason: Three minutes hold at most three bad ones.
      near_misses: ["bad.rolling(3).sum() == 3 -> bad.rolling(3).sum() >= 3"]
    - reason: At exactly 14.4 rounding decides, so the page lets that case go either way.
      near_misses:
        - "recent(failed, window) / recent(added, window) / 0.01 > 14.4 -> recent(failed, window) / recent(added, window) / 0.01 >= 14.4"
changed:
  errors_before_the_first:
    - edit: {"for _ in range(3):": "break_the_model()\nfor _ in range(3):"}
      observed: A series with the value 3
    - edit: {"range(3)": "range(0)"}
      observed: no series of the model listener
  errors_at_the_front_door:
    - edit: {"break_the_model()": 'stack.kill("agent")'}
      observed: 2 requests
    - edit: {"range(3)": "range(0)", "range(2)": "range(0)"}
      observed: counted no new request
  reading_after_a_restart:
    - edit: {'stack.restart("gateway")  # between the scrapes': ""}
      observed: 11 calls
    - edit: {"call_model(2)": ""}
      observed: The series is absent
  windows_that_see_a_blip:
    - edit: {"minutes=3)": "minutes=10)"}
      observed: 60 minutes
    - edit: {"minutes=3)": "minutes=3, share=0.1)"}
      observed: None of them
  minutes_until_quiet:
    - edit: {"ratios(60)": "ratios(5)"}
      observed: 4 minutes
