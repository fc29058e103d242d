vars:
  etc: /etc # where the files go
  sites:
    - { name: shop, domain: shop.example.org }
    - { name: blog, domain: blog.example.org }
    - { name: beta, domain: beta.example.org, private: true }
