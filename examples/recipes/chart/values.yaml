image: example.com/shop:1.0
