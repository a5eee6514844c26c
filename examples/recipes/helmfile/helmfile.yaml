releases:
  - name: shop
    namespace: shop
    chart: ../chart
    transformers:
      - ../rules.yaml
