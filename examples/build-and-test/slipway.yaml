engines:
  web:
    build: .
    ports: { http: 8080 }

expose:
  web: { port: http }
