apiVersion: v2
name: forage
description: A self-hosted search backend for pictures and text that follows the searcher
type: application
version: 0.1.0
appVersion: 0.1.0
# For gRPC probes, and disruption budgets that let unready pods go.
kubeVersion: ">=1.27.0-0"
