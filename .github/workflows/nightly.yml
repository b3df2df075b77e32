name: Nightly campaign

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: First seed (a new one if empty)
        type: string
      budget:
        description: Time for each shard; a hosted runner's job ends after 6h
        type: string
        default: 5h

permissions:
  contents: read

jobs:
  seed:
    runs-on: ubuntu-latest
    outputs:
      seed: ${{ steps.draw.outputs.seed }}
    steps:
      - id: draw
        env:
          SEED: ${{ inputs.seed }}
        run: |
          if [[ ! "$SEED" =~ ^[0-9]*$ ]]; then
            echo "The seed must be a whole number." >&2
            exit 1
          fi
          echo "seed=${SEED:-$(shuf -i 1-999999999999 -n 1)}" >> "$GITHUB_OUTPUT"

  shard:
    needs: seed
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Fetch the last night that left a report
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          for night in $(gh run list --workflow nightly.yml --event schedule --status completed --limit 5 --json databaseId --jq '.[].databaseId'); do
            if gh run download "$night" --name report --dir faultline-out/previous-night; then
              break
            fi
          done
      - name: Run the campaign
        env:
          SEED: ${{ needs.seed.outputs.seed }}
          BUDGET: ${{ inputs.budget || '5h' }}
          ARGS: --shard ${{ matrix.shard }}/${{ strategy.job-total }} --max-disk 1GB --out faultline-out/shard
        run: |
          if [ -f faultline-out/previous-night/campaign.json ]; then
            export BASELINE=faultline-out/previous-night
          fi
          make nightly
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: faultline-out/shard
          retention-days: 7
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: faultline-out/shards
      - name: Fetch the last night that left a report
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          for night in $(gh run list --workflow nightly.yml --event schedule --status completed --limit 5 --json databaseId --jq '.[].databaseId'); do
            if gh run download "$night" --name report --dir faultline-out/previous-night; then
              break
            fi
          done
      - name: Merge the shards
        run: |
          make build
          baseline=()
          if [ -f faultline-out/previous-night/campaign.json ]; then
            baseline=(--baseline faultline-out/previous-night)
          fi
          bin/faultline report faultline-out/shards --out faultline-out/report "${baseline[@]}"
      - if: always()
        run: cat faultline-out/report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: faultline-out/report
          overwrite: true
