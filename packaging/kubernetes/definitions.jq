# SPDX-License-Identifier: GPL-2.0-only
# Turns policies/boundary.schema.json into the CustomResourceDefinitions, as YAML documents.

. as $schema

# Kubernetes takes no references, and no choice of types. It also drops, without a word, a key that it does not know and
# a null where it expects none. So those are let through, for paddock to report.
| def structural:
    if has("$ref") then
      (.["$ref"] | split("/")[1:]) as $path | ($schema | getpath($path)) + del(.["$ref"]) | structural
    else
      with_entries(select(.key == "description"))
      + {nullable: true}
      + if has("enum") and all(.enum[]; type == "string") then {type: "string", enum}
        else {"x-kubernetes-preserve-unknown-fields": true} end
      + if has("properties") then {type: "object", properties: (.properties | map_values(structural))} else {} end
    end;

  def definition($kind; $plural; $scope; $version):
    {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: {name: "\($plural).paddock.dev", labels: {"app.kubernetes.io/part-of": "paddock"}},
      spec: {
        group: "paddock.dev",
        scope: $scope,
        names: {kind: $kind, plural: $plural},
        versions: [{name: "v1alpha1", served: true, storage: true} + $version]
      }
    };

  def boundary($description; $absent):
    {
      subresources: {status: {}},
      additionalPrinterColumns: [
        {name: "Mode", type: "string", jsonPath: ".status.mode"},
        {name: "Nodes", type: "integer", jsonPath: ".status.nodes"},
        {name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp"},
        {name: "Error", type: "string", jsonPath: ".status.error"},
        {name: "Warning", type: "string", jsonPath: ".status.warning"}
      ],
      schema: {openAPIV3Schema: {
        description: $description,
        type: "object",
        required: ["spec"],
        properties: {
          spec: ($schema | .description = "A boundary. Its version is 2 unless it says." | delpaths($absent) | structural),
          status: {type: "object", properties: {
            observedGeneration: {type: "integer", description: "The generation that the rest is about"},
            mode: {type: "string", description: "enforce or audit"},
            nodes: {type: "integer", description: "Nodes that have it in force. Only those with a selected pod do."},
            failedNodes: {type: "integer", description: "Nodes that need it and could not put it in force"},
            error: {type: "string", description: "The first error, after its place"},
            warning: {type: "string", description: "The first rule that may not do what it seems to, after its place"}
          }}
        }
      }}
    };

  definition("ClusterBoundary"; "clusterboundaries"; "Cluster";
    boundary("Confines pods of any namespace, or the nodes' own services"; [["properties", "run"]])),
  definition("Boundary"; "boundaries"; "Namespaced";
    boundary("Confines pods of its own namespace, on top of whatever else does";
      [path(.properties | .run, .expect, (.select.properties | .cgroups, .units, .containers, .except))])),
  definition("NodeReport"; "nodereports"; "Namespaced"; {schema: {openAPIV3Schema: {
    description: "The boundaries that one node needs. Its agent writes this.",
    type: "object",
    properties: {boundaries: {type: "array", items: {type: "object", properties: {
      uid: {type: "string"}, generation: {type: "integer"}, error: {type: "string"}
    }}}}
  }}})
| "---", .
