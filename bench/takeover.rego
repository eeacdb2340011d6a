# OPA's best case: one look-up an address, in data that is already indexed, and no message.
package system

default allowed := true

allowed := false if data.owners[input.request.object.endpoints[_].addresses[_]] != input.request.namespace

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": allowed},
}
