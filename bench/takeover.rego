# The rows of the verdict table that the benchmark's reviews pass through, over data that is indexed by address.
package system

denials contains sprintf("%s belongs to a %s of %s", [entry.ip, data.kinds[entry.ip], data.owners[entry.ip]]) if {
	namespace := input.request.namespace
	entry := input.request.object.subsets[_].addresses[_]
	data.owners[entry.ip] != namespace
	true in {data.kinds[entry.ip] == "Pod", "hostname" in object.keys(entry)}
}

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": count(denials) == 0, "status": {"message": concat("\n", denials)}},
}
