# Adds PostgreSQL and a Chroma server to compose.yaml. In .env:
#   COMPOSE_FILE=compose.yaml:deploy/compose.postgres.yaml
#   POSTGRES_PASSWORD=<letters and digits>
services:
  greenroom:
    environment:
      GREENROOM_DATABASE_URL: postgresql://greenroom:${POSTGRES_PASSWORD:?set it in .env}@postgres/greenroom
      GREENROOM_CHROMA_URL: http://chroma:8000
    depends_on:
      postgres:
        condition: service_healthy
      chroma:
        condition: service_started

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: greenroom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=greenroom]
      interval: 5s
      retries: 12
    restart: unless-stopped

  chroma:
    image: chromadb/chroma:1.5.9
    volumes:
      - chroma:/data
    restart: unless-stopped

volumes:
  postgres:
  chroma:
