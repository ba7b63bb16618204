apiVersion: v2
name: pghush
description: A PostgreSQL proxy that cuts, counts and attributes floods of notices.
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"
