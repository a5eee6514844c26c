apiVersion: v2
name: shop
description: A chart with no value for tolerations
version: 0.1.0
