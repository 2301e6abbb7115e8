apiVersion: skaffold/v4beta11
kind: Config
metadata:
  name: forage
build:
  local:
    useBuildkit: true
  artifacts:
    - image: forage
      docker: {dockerfile: Dockerfile, target: serving}
    - image: forage-trainer
      docker: {dockerfile: Dockerfile, target: trainer}
deploy:
  helm:
    releases:
      - name: forage
        chartPath: charts/forage
        namespace: forage
        createNamespace: true
        setValueTemplates:
          image: "{{.IMAGE_FULLY_QUALIFIED_forage}}"
          trainer.image: "{{.IMAGE_FULLY_QUALIFIED_forage_trainer}}"
portForward:
  - {resourceType: service, resourceName: forage, namespace: forage, port: 7700}
